package usher.ops.accesslog;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Appends to a path, and opens it afresh when the file has been moved away or deleted. */
final class LogFile implements Sink {
  private final Path path;
  private FileChannel file;
  private @Nullable Object identity;

  /** A failed write left half a line, which must not spoil the next. */
  private boolean torn;

  LogFile(Path path) throws IOException {
    this.path = path;
    this.file = open(path);
    this.identity = identityOf(path);
  }

  @Override
  public void write(byte[] lines) throws IOException {
    if (!Objects.equals(identity, identityOf(path))) {
      FileChannel fresh = open(path);
      file.close();
      file = fresh;
      identity = identityOf(path);
      torn = false;
    }
    if (torn) {
      file.write(ByteBuffer.wrap(new byte[] {'\n'}));
      torn = false;
    }
    for (ByteBuffer rest = ByteBuffer.wrap(lines); rest.hasRemaining(); ) {
      file.write(rest);
      torn = rest.position() > 0 && lines[rest.position() - 1] != '\n';
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** For its owner only, like the server's audit log: it names every user and object. */
  private static FileChannel open(Path path) throws IOException {
    return FileChannel.open(
        path,
        Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.APPEND),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  private static @Nullable Object identityOf(Path path) throws IOException {
    try {
      return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    } catch (NoSuchFileException e) {
      return null;
    }
  }
}
