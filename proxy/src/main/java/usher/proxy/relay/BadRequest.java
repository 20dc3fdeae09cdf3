package usher.proxy.relay;

/** A request that cannot be forwarded as it is. The message quotes none of it. */
final class BadRequest extends Exception {
  private static final long serialVersionUID = 1;

  private final int status;

  BadRequest(int status, String problem) {
    super(problem, null, false, false);
    this.status = status;
  }

  int status() {
    return status;
  }
}
