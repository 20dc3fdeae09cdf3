package usher.core.request;

/** A request target that the API server could not parse either. The message quotes none of it. */
public final class MalformedTargetException extends Exception {
  private static final long serialVersionUID = 1;

  MalformedTargetException(String message) {
    super(message, null, false, false);
  }
}
