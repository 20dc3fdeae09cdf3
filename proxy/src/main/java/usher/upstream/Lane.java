package usher.upstream;

/** Kinds of traffic that do not share connections with each other. */
public enum Lane {
  /** Small requests, which should not wait in a socket behind a list. */
  QUICK(true),
  LIST(true),
  LONG_RUNNING(true),
  /**
   * Requests that may get a 401 or run as nobody. After either the server retires an HTTP/2
   * connection but keeps an HTTP/1.1 one, which spares it a handshake for each.
   */
  APART(false),
  UPGRADE(false),
  REVIEW(true),
  /** usher's own calls, whose delay is taken for the server's. */
  OWN_CALL(true),
  OWN_STREAM(true);

  private final boolean offersHttp2;

  Lane(boolean offersHttp2) {
    this.offersHttp2 = offersHttp2;
  }

  boolean offersHttp2() {
    return offersHttp2;
  }
}
