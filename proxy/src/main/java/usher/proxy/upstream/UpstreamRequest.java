package usher.proxy.upstream;

import io.netty.handler.codec.http2.Http2Headers;
import usher.proxy.http.Stream;
import usher.proxy.identity.Presentation;

/**
 * What an {@link UpstreamCall} sends.
 *
 * @param headers with the method and target; the call takes them over
 * @param repeatable whether sending it twice can do no harm
 */
public record UpstreamRequest(
    Http2Headers headers,
    Body body,
    TrafficClass trafficClass,
    Presentation presentation,
    boolean repeatable,
    Kind kind) {
  /** How long the server may stay silent, and who answers. */
  public enum Kind {
    ORDINARY,
    /** Is answered promptly, and may then be silent. */
    WATCH,
    /** A log, an exec or a proxied request: a Pod answers, whenever it likes. */
    PROXIED
  }

  /** The part of the body that has come so far. The rest goes by {@link UpstreamCall#upload}. */
  public interface Body {
    boolean isAbsent();

    /** Writes what there is, and the end if that has come. */
    void sendTo(Stream server);

    /** Whether it can still be sent from its start. */
    default boolean isWhole() {
      return true;
    }

    /** So much of it still waits for the server. */
    default void onBacklog(int bytes) {}
  }
}
