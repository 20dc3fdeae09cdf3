package usher.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionAdapter;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns HTTP/2 frames into streams, for either side. It works on frames because a child channel for
 * each stream costs a third more for each small request.
 */
abstract class Http2Endpoint extends Http2ConnectionHandler implements Connection {
  /** Refilled as bytes arrive, so that only stream windows hold a peer back. */
  private static final int CONNECTION_WINDOW = 16 << 20;

  final Channel channel;
  final Flusher flusher;
  private final Http2Connection.PropertyKey streamKey;
  private @Nullable ChannelHandlerContext context;
  private int bytesSinceFrame;
  private boolean draining;

  Http2Endpoint(Channel channel, Http2Codec codec) {
    super(codec.decoder(), codec.encoder(), codec.settings(), true);
    this.channel = channel;
    this.flusher = new Flusher(channel);
    this.streamKey = connection().newKey();
    decoder().frameListener(new Frames());
    connection()
        .addListener(
            new Http2ConnectionAdapter() {
              @Override
              public void onStreamClosed(Http2Stream closed) {
                streamClosed(closed);
              }
            });
  }

  abstract void headersRead(Http2Stream frames, Http2Headers headers, boolean end);

  /** A stream ended, or the peer changed what it allows. */
  void roomChanged() {}

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) throws Exception {
    context = ctx;
    super.handlerAdded(ctx);
    decoder()
        .flowController()
        .incrementWindowSize(
            connection().connectionStream(), CONNECTION_WINDOW - Stream.INITIAL_WINDOW);
    flusher.flushSoon();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) throws Exception {
    bytesSinceFrame += ((ByteBuf) message).readableBytes();
    super.channelRead(ctx, message);
  }

  /** Unlike Netty's, this does not flush: the frames that call for an answer ask for that. */
  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    discardSomeReadBytes();
    ctx.fireChannelReadComplete();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) throws Exception {
    if (event instanceof SslCloseCompletionEvent) {
      channel.eventLoop().execute(channel::close);
    }
    super.userEventTriggered(ctx, event);
  }

  @Override
  public void drain() {
    if (!draining && channel.isActive()) {
      draining = true;
      int last = connection().remote().lastStreamCreated();
      goAway(
          context(), last, Http2Error.NO_ERROR.code(), Unpooled.EMPTY_BUFFER, channel.newPromise());
      flusher.flushSoon();
      closeIfDrained();
    }
  }

  @Override
  protected void onStreamError(
      ChannelHandlerContext ctx,
      boolean outbound,
      Throwable cause,
      Http2Exception.StreamException error) {
    Http2Stream frames = connection().stream(error.streamId());
    boolean gone = frames == null || frames.state() == Http2Stream.State.CLOSED;
    if (gone && error.error() == Http2Error.STREAM_CLOSED) {
      // Frames that crossed a reset need no second one, but their window goes back.
      controlRead();
      return;
    }
    FrameStream stream = streamOf(frames);
    if (stream != null) {
      boolean unsent = outbound && error instanceof Http2Exception.HeaderListSizeException;
      stream.close(unsent ? Ending.TOO_LARGE : Ending.RESET);
    }
    // Go sends a request again after PROTOCOL_ERROR, and this one may have been forwarded.
    Http2Error code = stream == null ? error.error() : Http2Error.INTERNAL_ERROR;
    super.onStreamError(
        ctx,
        outbound,
        cause,
        (Http2Exception.StreamException)
            Http2Exception.streamError(error.streamId(), code, "stream error"));
  }

  /** Netty would tell only the peer of a fault in a listener. */
  @Override
  protected void onConnectionError(
      ChannelHandlerContext ctx,
      boolean outbound,
      Throwable cause,
      @Nullable Http2Exception error) {
    if (error == null && !outbound) {
      ctx.fireExceptionCaught(cause);
    }
    super.onConnectionError(ctx, outbound, cause, error);
  }

  final boolean isDraining() {
    return draining;
  }

  final int bytesSinceFrame() {
    return bytesSinceFrame;
  }

  final FrameStream attach(Http2Stream frames) {
    FrameStream stream = new FrameStream(this, frames);
    frames.setProperty(streamKey, stream);
    return stream;
  }

  final @Nullable FrameStream streamOf(@Nullable Http2Stream frames) {
    return frames == null ? null : frames.getProperty(streamKey);
  }

  final ChannelHandlerContext context() {
    return Objects.requireNonNull(context);
  }

  private void streamClosed(Http2Stream frames) {
    FrameStream stream = streamOf(frames);
    if (stream != null) {
      boolean beyondGoAway =
          !connection().isServer()
              && connection().goAwayReceived()
              && frames.id() > connection().local().lastStreamKnownByPeer();
      stream.close(beyondGoAway ? Ending.UNPROCESSED : Ending.LOST);
    }
    closeIfDrained();
    roomChanged();
  }

  /** After a frame that Netty may have answered. */
  private void controlRead() {
    bytesSinceFrame = 0;
    flusher.flushSoon();
  }

  private void closeIfDrained() {
    if (draining && connection().numActiveStreams() == 0) {
      channel.eventLoop().execute(flusher::closeGently);
    }
  }

  private final class Frames extends Http2FrameAdapter {
    @Override
    public void onHeadersRead(
        ChannelHandlerContext ctx,
        int id,
        Http2Headers headers,
        int dependency,
        short weight,
        boolean exclusive,
        int padding,
        boolean end) {
      bytesSinceFrame = 0;
      headersRead(connection().stream(id), headers, end);
    }

    @Override
    public int onDataRead(
        ChannelHandlerContext ctx, int id, ByteBuf data, int padding, boolean end) {
      controlRead();
      FrameStream stream = streamOf(connection().stream(id));
      if (stream == null || stream.isClosed()) {
        return data.readableBytes() + padding;
      }
      stream.receiveData(data, end);
      return padding;
    }

    @Override
    public void onRstStreamRead(ChannelHandlerContext ctx, int id, long code) {
      bytesSinceFrame = 0;
      FrameStream stream = streamOf(connection().stream(id));
      if (stream != null) {
        stream.close(code == Http2Error.REFUSED_STREAM.code() ? Ending.UNPROCESSED : Ending.RESET);
      }
    }

    @Override
    public void onSettingsRead(ChannelHandlerContext ctx, Http2Settings settings) {
      controlRead();
      roomChanged();
    }

    @Override
    public void onPingRead(ChannelHandlerContext ctx, long data) {
      controlRead();
    }

    @Override
    public void onWindowUpdateRead(ChannelHandlerContext ctx, int id, int increment) {
      controlRead();
    }

    @Override
    public void onGoAwayRead(ChannelHandlerContext ctx, int last, long code, ByteBuf debug) {
      if (!connection().isServer()) {
        draining = true;
        closeIfDrained();
      }
    }

    @Override
    public void onSettingsAckRead(ChannelHandlerContext ctx) {
      controlRead();
    }

    @Override
    public void onPriorityRead(
        ChannelHandlerContext ctx, int id, int dependency, short weight, boolean exclusive) {
      bytesSinceFrame = 0;
    }
  }
}
