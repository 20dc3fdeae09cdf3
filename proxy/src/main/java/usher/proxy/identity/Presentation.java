package usher.proxy.identity;

/** Which credentials a request shows the server. */
public enum Presentation {
  /** The caller's own token or nothing, on a connection without a client certificate. */
  CALLER,
  /** Front-proxy headers, over the front-proxy certificate. */
  FRONT_PROXY,
  /** usher's certificate and token, whichever it has. */
  USHER,
  /** usher's certificate and no more, for a caller who holds that same certificate. */
  SHARED_CERTIFICATE
}
