package usher.files;

import java.io.IOException;

/** Something that the user supplied is wrong. The message is one line, and holds no secret. */
public class BadInputException extends IOException {
  private static final long serialVersionUID = 1;

  public BadInputException(String message) {
    super(message);
  }

  /** Never null. */
  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
