package usher.config;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import usher.files.BadInputException;
import usher.files.Snapshot;
import usher.files.TextFiles;

/**
 * The folder that usher keeps between runs. Several processes may share one. Files are replaced
 * whole, under one lock, so a crash leaves at most a draft, which the next start removes.
 */
public final class StateDir {
  private static final String FORMAT = "1";

  /** Work that no other process or thread does in this folder at the same time. */
  @FunctionalInterface
  interface Exclusive<T> {
    T run() throws IOException;
  }

  private final Path root;

  private StateDir(Path root) {
    this.root = root;
  }

  /** Makes the folder if need be, and refuses one in a format that this usher does not know. */
  public static StateDir open(Path root) throws IOException {
    StateDir state = new StateDir(root);
    try {
      Files.createDirectories(
          root, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)
          .close();
    } catch (IOException e) {
      throw new BadInputException("cannot use " + root + " as stateDir: " + TextFiles.reason(e));
    }
    return state.exclusively(state::prepare);
  }

  public Path resolve(String name) {
    return root.resolve(name);
  }

  /** Made at the first start, unless the operator has put one there. */
  public String adminToken() throws IOException {
    Path file = resolve("admin-token");
    return exclusively(
        () -> {
          if (!Files.exists(file)) {
            byte[] secret = new byte[32];
            new SecureRandom().nextBytes(secret);
            TextFiles.replace(file, HexFormat.of().formatHex(secret));
          }
          return readAdminToken(root);
        });
  }

  /** For commands that only talk to a running usher, and make nothing. */
  public static String readAdminToken(Path root) throws BadInputException {
    return AdminToken.read(
        root.resolve("admin-token"), new Snapshot(), "; delete it to get a new token");
  }

  public void replace(Path file, String text) throws IOException {
    exclusively(
        () -> {
          TextFiles.replace(file, text);
          return file;
        });
  }

  /** Not reentrant. */
  <T> T exclusively(Exclusive<T> work) throws IOException {
    // A file lock is the whole process's, so threads need one of their own.
    synchronized (StateDir.class) {
      try (FileChannel lock =
          FileChannel.open(resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        lock.lock();
        return work.run();
      }
    }
  }

  private StateDir prepare() throws IOException {
    Path file = resolve("format");
    if (!Files.exists(file)) {
      TextFiles.replace(file, FORMAT + "\n");
    } else if (!TextFiles.read(file).strip().equals(FORMAT)) {
      throw new BadInputException(
          file
              + " is not "
              + FORMAT
              + ": another version of usher made this stateDir; use that, or a new folder");
    }
    try (DirectoryStream<Path> drafts = Files.newDirectoryStream(root, TextFiles.DRAFTS)) {
      for (Path draft : drafts) {
        Files.deleteIfExists(draft);
      }
    }
    return this;
  }
}
