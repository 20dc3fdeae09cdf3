package usher.config;

import java.nio.file.Path;
import usher.files.BadInputException;
import usher.files.Snapshot;

/** A file that holds the token for the admin port. */
public final class AdminToken {
  private AdminToken() {}

  public static String read(Path file, Snapshot files) throws BadInputException {
    return read(file, files, "");
  }

  static String read(Path file, Snapshot files, String advice) throws BadInputException {
    String token = files.read(file).strip();
    if (!token.matches("[!-~]+")) {
      throw new BadInputException(file + " must hold one word of ASCII" + advice);
    }
    return token;
  }
}
