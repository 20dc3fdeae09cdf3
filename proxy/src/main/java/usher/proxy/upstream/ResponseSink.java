package usher.proxy.upstream;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http2.Http2Headers;

/** Takes the response of an {@link UpstreamCall}, on that call's event loop. */
public interface ResponseSink {
  /** The first call. */
  default void onStart(Source source) {}

  /** A 1xx head other than 101. */
  default void onInterim(Http2Headers headers) {}

  /** With no hop-by-hop headers, but for those of a 101. */
  void onHead(int status, Http2Headers headers, boolean end);

  /** The buffer is only lent. */
  void onData(ByteBuf data, boolean end);

  default void onTrailers(Http2Headers trailers) {}

  /** The last call. It does not follow {@link UpstreamCall#cancel}. */
  void onEnd(Outcome outcome);

  /** Bytes taken and not yet got rid of. The server is held to one window beyond them. */
  int backlog();

  /** How a sink paces the server. */
  interface Source {
    /** The backlog may have shrunk. */
    void resume();

    int window();

    void widenWindow(int bytes);
  }

  /** How a call ended. */
  enum Outcome {
    COMPLETE,
    /** The response began, and was cut short. */
    BROKEN,
    /** No response came, and sending the request again would do no harm. */
    NOT_APPLIED,
    /** No response came, and the server may have acted on the request. */
    UNKNOWN,
    /** The request's headers are more than the server takes. */
    TOO_LARGE
  }
}
