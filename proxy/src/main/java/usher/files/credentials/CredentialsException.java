package usher.files.credentials;

import usher.files.BadInputException;

/** A key, certificate or token cannot be had. */
public final class CredentialsException extends BadInputException {
  private static final long serialVersionUID = 1;

  public CredentialsException(String message) {
    super(message);
  }
}
