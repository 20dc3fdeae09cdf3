package usher.proxy.http;

/** How a stream ended. */
public enum StreamEnd {
  COMPLETE,
  /** The peer vouches that it never began on the request, so sending it again is safe. */
  UNPROCESSED,
  /** The request's headers are more than the peer takes, and were not sent. */
  TOO_LARGE,
  /** The peer gave up this one stream, or broke the protocol on it. */
  RESET,
  /** The connection is gone. */
  LOST
}
