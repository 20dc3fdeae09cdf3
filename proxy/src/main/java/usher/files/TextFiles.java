package usher.files;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** Whole text files. Every method blocks. */
public final class TextFiles {
  public static final int MAX_BYTES = 8 << 20;

  /** A glob for what {@link #replace} leaves behind if the process is killed. */
  public static final String DRAFTS = ".usher-*.tmp";

  /** Stands for bytes that are not text. Harmless in a comment, and refused in a value. */
  static final char UNDECODABLE = '\uFFFD';

  private TextFiles() {}

  /** Takes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. */
  public static String read(Path file) throws BadInputException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw new BadInputException("cannot read " + file + ": " + reason(e));
    }
    if (bytes.length > MAX_BYTES) {
      throw new BadInputException(file + " is larger than " + (MAX_BYTES >> 20) + " MiB");
    }
    return decode(bytes);
  }

  /** After a crash the file holds the old text or the new, and only its owner can read it. */
  public static void replace(Path file, String text) throws IOException {
    try {
      Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".usher-", ".tmp");
      try (FileChannel out = FileChannel.open(draft, StandardOpenOption.WRITE)) {
        for (ByteBuffer rest = UTF_8.encode(text); rest.hasRemaining(); ) {
          out.write(rest);
        }
        out.force(true);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw new IOException("cannot write " + file + ": " + reason(e), e);
    }
  }

  /** The cause in words: the JDK's own message is often the bare path. */
  public static String reason(IOException failure) {
    if (failure instanceof NoSuchFileException) {
      return "no such file";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (failure instanceof FileAlreadyExistsException exists) {
      return exists.getFile() + " is not a folder";
    }
    if (failure instanceof FileSystemException system && system.getReason() != null) {
      return system.getReason();
    }
    return String.valueOf(failure.getMessage());
  }

  static String decode(byte[] bytes) {
    // Joining files with cat leaves marks at the start of later lines too.
    return new String(bytes, charset(bytes)).replaceAll("(?m)^\uFEFF+", "");
  }

  /** YAML's rule: a mark decides, or else the zeros around the first character, which is ASCII. */
  private static Charset charset(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    int first = ByteBuffer.wrap(bytes).getChar();
    boolean zerosNext = bytes.length >= 4 && bytes[2] == 0 && bytes[3] == 0;
    if (first == 0) {
      return Charset.forName("UTF-32BE");
    }
    if (first == 0xFFFE || bytes[1] == 0) {
      return zerosNext ? Charset.forName("UTF-32LE") : UTF_16LE;
    }
    return first == 0xFEFF || bytes[0] == 0 ? UTF_16BE : UTF_8;
  }
}
