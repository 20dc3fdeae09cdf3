package usher.proxy.http;

import static io.netty.handler.codec.http2.Http2Exception.connectionError;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.collection.IntObjectHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/2 connection's streams and windows, for either side. Netty parses the frames and codes
 * the headers. Its own connection state would cost more for each request than all the rest of
 * usher.
 */
abstract class Http2Endpoint extends ChannelInboundHandlerAdapter implements Connection {
  /** Refilled as bytes arrive, so that only stream windows hold a peer back. */
  private static final int CONNECTION_WINDOW = 16 << 20;

  final Channel channel;
  final boolean server;
  final Outbox outbox;
  final FrameWriter frames;
  final FrameInput input;
  private final IntObjectHashMap<FrameStream> streams = new IntObjectHashMap<>();

  /** The window that the peer gives each new stream. */
  int peerWindow = Stream.INITIAL_WINDOW;

  /** Only clients begin streams. */
  int lastStreamId;

  private int highestResetId;
  private int unrefilled;
  private boolean draining;

  @SuppressWarnings("NullAway") // Neither part calls back before the handler is in a pipeline.
  Http2Endpoint(Channel channel, boolean server, Http2Settings settings) {
    this.channel = channel;
    this.server = server;
    this.outbox = new Outbox(channel, this::stallEnded);
    this.frames = new FrameWriter(outbox);
    this.input = new FrameInput(this, settings.maxHeaderListSize());
    outbox.window = Stream.INITIAL_WINDOW;
    if (!server) {
      frames.clientPreface();
    }
    frames.settings(settings);
    frames.windowUpdate(0, CONNECTION_WINDOW - Stream.INITIAL_WINDOW);
  }

  abstract void headersRead(int id, Http2Headers headers, boolean end) throws Http2Exception;

  void goAwayRead(int lastId) {}

  /** A stream ended, the socket has room again, or the peer changed what it allows. */
  void roomChanged() {}

  /** The peer did something that is cheap for it and not for this side. */
  void spendAllowance() {}

  void requireWithinAllowance() throws Http2Exception {}

  /** A frame has come, and is about to be parsed. */
  void chargeFrame(byte type, int length) throws Http2Exception {}

  /** A DATA frame brought bytes that a listener takes. */
  void dataTaken() {}

  void dataSent(int bytes) {}

  void adjustReading() {}

  private void stallEnded() {
    adjustReading();
    roomChanged();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    input.read(ctx, (ByteBuf) message);
    adjustReading();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    if (event instanceof SslCloseCompletionEvent) {
      channel.eventLoop().execute(channel::close);
    }
    ctx.fireUserEventTriggered(event);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    allStreams().forEach(stream -> lose(stream, StreamEnd.LOST));
    ctx.fireChannelInactive();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext ctx) {
    input.close();
    frames.close();
  }

  @Override
  public void drain() {
    if (!draining && channel.isActive()) {
      frames.goAway(server ? lastStreamId : 0, Http2Error.NO_ERROR);
      takeNoMore();
    }
  }

  final void dataRead(int id, ByteBuf data, int padding, boolean end) throws Http2Exception {
    unrefilled += data.readableBytes() + padding;
    if (unrefilled >= CONNECTION_WINDOW / 2) {
      frames.windowUpdate(0, unrefilled);
      unrefilled = 0;
    }
    FrameStream stream = begun(id);
    if (stream != null && !stream.headRead) {
      throw Http2Exception.streamError(id, Http2Error.PROTOCOL_ERROR, "data before the head");
    } else if (stream != null) {
      stream.dataRead(data, padding, end);
    } else if (server && wasEndedByPeer(id)) {
      sendReset(id, Http2Error.STREAM_CLOSED);
    }
  }

  final void resetRead(int id, boolean refused) throws Http2Exception {
    spendAllowance();
    FrameStream stream = begun(id);
    if (stream != null) {
      lose(stream, refused ? StreamEnd.UNPROCESSED : StreamEnd.RESET);
    }
  }

  final void windowUpdateRead(int id, int bytes) throws Http2Exception {
    if (id != 0) {
      FrameStream stream = begun(id);
      if (stream != null) {
        stream.grant(bytes);
      }
      return;
    }
    outbox.window += bytes;
    if (outbox.window > Integer.MAX_VALUE) {
      throw connectionError(Http2Error.FLOW_CONTROL_ERROR, "a window beyond the largest");
    } else if (outbox.hasStarved()) {
      outbox.flushSoon();
    }
  }

  void settingsRead(Http2Settings settings) throws Http2Exception {
    spendAllowance();
    frames.follow(settings);
    frames.settingsAck();
    Integer window = settings.initialWindowSize();
    if (window != null && window != peerWindow) {
      peerWindow = window;
      for (FrameStream stream : streams.values()) {
        spendAllowance();
        stream.sendLater();
      }
    }
    roomChanged();
  }

  /** One stream broke the protocol; the others go on, unless there is no stream to reset. */
  void streamFailed(byte frameType, Http2Exception.StreamException fault) throws Http2Exception {
    FrameStream stream = begun(fault.streamId());
    if (stream != null) {
      stream.close(StreamEnd.RESET);
      // Go sends a request again after PROTOCOL_ERROR, and this one may have been forwarded.
      stream.sendReset(Http2Error.INTERNAL_ERROR);
    }
  }

  final void fail(Http2Error code) {
    draining = true;
    frames.goAway(server ? lastStreamId : 0, code);
    outbox.closeNow();
  }

  final void sendReset(int id, Http2Error code) {
    if (code != Http2Error.NO_ERROR) {
      spendAllowance();
    }
    highestResetId = Math.max(highestResetId, id);
    frames.reset(id, code);
  }

  /**
   * Whether the peer must know that a stream which is gone is over. One number stands in for a
   * record of all resets, so any stream below a reset one gets the benefit of the doubt.
   */
  final boolean wasEndedByPeer(int id) {
    return id > highestResetId && id <= lastStreamId;
  }

  /** Null if it has ended: frames that crossed a reset need no second one. */
  final @Nullable FrameStream begun(int id) throws Http2Exception {
    if (id % 2 == 0 || (id > lastStreamId && !draining)) {
      throw connectionError(Http2Error.PROTOCOL_ERROR, "a frame of a stream that has not begun");
    }
    return streams.get(id);
  }

  final FrameStream add(int id) {
    FrameStream stream = new FrameStream(this, id);
    streams.put(id, stream);
    return stream;
  }

  /** Returns false if it was gone already. */
  final boolean remove(FrameStream stream) {
    if (streams.remove(stream.id) == null) {
      return false;
    }
    closeIfDrained();
    roomChanged();
    return true;
  }

  final void lose(FrameStream stream, StreamEnd how) {
    stream.close(how);
    remove(stream);
  }

  final List<FrameStream> allStreams() {
    return List.copyOf(streams.values());
  }

  final int streamCount() {
    return streams.size();
  }

  final void takeNoMore() {
    draining = true;
    closeIfDrained();
  }

  final boolean isDraining() {
    return draining;
  }

  private void closeIfDrained() {
    if (draining && streams.isEmpty()) {
      channel.eventLoop().execute(outbox::closeGently);
    }
  }
}
