package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http2.Http2Headers;

/** Hears what happens on one {@link Stream}. */
public interface StreamListener {
  /** A request's head or a response's, interim ones included, in HTTP/2's form. */
  void onHeaders(Http2Headers headers, boolean end);

  /** The buffer is only lent, and its bytes use up window until {@link Stream#releaseWindow}. */
  void onData(ByteBuf data, boolean end);

  /** Comes just before the end of the body. */
  default void onTrailers(Http2Headers trailers) {}

  /** The request cannot be parsed. It can still be answered, and no more of it will come. */
  default void onMalformed(int status, String problem) {}

  /** The backlog may have changed. */
  default void onFlushed() {}

  /** The last call. It does not follow the listener's own {@link Stream#reset}. */
  void onClosed(StreamEnd ending);
}
