package usher.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One stream of an HTTP/2 connection. */
final class FrameStream extends Stream {
  private final Http2Endpoint endpoint;
  private final Channel channel;
  private final Http2Stream frames;
  boolean headRead;

  FrameStream(Http2Endpoint endpoint, Http2Stream frames) {
    super(endpoint.flusher, endpoint.connection().isServer());
    this.endpoint = endpoint;
    this.channel = endpoint.channel;
    this.frames = frames;
  }

  @Override
  ChannelFuture sendHeaders(Http2Headers headers, boolean end) {
    return endpoint
        .encoder()
        .writeHeaders(endpoint.context(), frames.id(), headers, 0, end, channel.newPromise());
  }

  @Override
  ChannelFuture sendData(ByteBuf data, boolean end) {
    return endpoint
        .encoder()
        .writeData(endpoint.context(), frames.id(), data, 0, end, channel.newPromise());
  }

  @Override
  ChannelFuture sendEnd(@Nullable Http2Headers trailers) {
    return trailers == null ? sendData(Unpooled.EMPTY_BUFFER, true) : sendHeaders(trailers, true);
  }

  @Override
  void windowWidened(int bytes) {
    try {
      endpoint.decoder().flowController().incrementWindowSize(frames, bytes);
      endpoint.flusher.flushSoon();
    } catch (Http2Exception e) {
      endpoint.onError(endpoint.context(), true, e);
    }
  }

  @Override
  void windowReleased(int bytes) {
    try {
      if (endpoint.decoder().flowController().consumeBytes(frames, bytes)) {
        endpoint.flusher.flushSoon();
      }
    } catch (Http2Exception e) {
      endpoint.onError(endpoint.context(), true, e);
    }
  }

  @Override
  void finish(boolean requestEnded) {
    if (!endpoint.connection().isServer()) {
      if (!requestEnded || isBlocked()) {
        abort();
      }
    } else if (frames.state() != Http2Stream.State.CLOSED) {
      // Some clients lose a response if a reset follows at once, so the upload gets a moment.
      channel.eventLoop().schedule(() -> sendReset(Http2Error.NO_ERROR), 1, TimeUnit.SECONDS);
    }
  }

  @Override
  void abort() {
    sendReset(endpoint.connection().isServer() ? Http2Error.INTERNAL_ERROR : Http2Error.CANCEL);
  }

  private void sendReset(Http2Error code) {
    if (frames.state() != Http2Stream.State.CLOSED && channel.isActive()) {
      endpoint.resetStream(endpoint.context(), frames.id(), code.code(), channel.newPromise());
      // Netty would keep the stream and its buffers until a stalled peer took the frame.
      frames.close();
      endpoint.flusher.flushSoon();
    }
  }
}
