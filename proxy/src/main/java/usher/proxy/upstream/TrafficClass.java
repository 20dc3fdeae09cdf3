package usher.proxy.upstream;

/** Kinds of traffic that do not share connections with each other. */
public enum TrafficClass {
  /** Small requests, which should not wait in a socket behind a list. */
  QUICK(Transport.HTTP2_IF_POSSIBLE),
  LIST(Transport.HTTP2_IF_POSSIBLE),
  /**
   * Lists that are known to be large. Go's HTTP/2 hands each 4 KB of a response from one goroutine
   * to another, so the server sends one over HTTP/1.1 with a fifth less work. A list that finds no
   * connection free goes by {@link #LIST}.
   */
  BULK(Transport.HTTP1),
  LONG_RUNNING(Transport.HTTP2_IF_POSSIBLE),
  /**
   * Requests that may get a 401 or run as nobody. After either the server retires an HTTP/2
   * connection but keeps an HTTP/1.1 one, which spares it a handshake for each.
   */
  ISOLATED(Transport.HTTP1),
  UPGRADE(Transport.TUNNEL),
  REVIEW(Transport.HTTP2_IF_POSSIBLE),
  /** usher's own calls, whose delay is taken for the server's. */
  OWN_CALL(Transport.HTTP2_IF_POSSIBLE),
  OWN_STREAM(Transport.HTTP2_IF_POSSIBLE);

  enum Transport {
    HTTP2_IF_POSSIBLE,
    HTTP1,
    TUNNEL
  }

  private final Transport transport;

  TrafficClass(Transport transport) {
    this.transport = transport;
  }

  /**
   * The class for a request that the server has left unprocessed so many times. Other callers' 401s
   * can retire one HTTP/2 connection after another, but not one that a request has to itself.
   */
  public TrafficClass afterGoAways(int count) {
    return count >= 2 && transport == Transport.HTTP2_IF_POSSIBLE ? ISOLATED : this;
  }

  Transport transport() {
    return transport;
  }
}
