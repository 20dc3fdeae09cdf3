package usher.credentials;

import java.io.IOException;

/** A key, certificate or token cannot be had. The message is for the user, and holds no secret. */
public final class CredentialsException extends IOException {
  private static final long serialVersionUID = 1;

  public CredentialsException(String message) {
    super(message);
  }
}
