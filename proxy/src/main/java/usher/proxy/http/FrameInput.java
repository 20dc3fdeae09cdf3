package usher.proxy.http;

import static io.netty.handler.codec.http2.Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE;
import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;
import static io.netty.handler.codec.http2.Http2Exception.connectionError;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http2.DefaultHttp2FrameReader;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameListener;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;

/**
 * Feeds a connection's bytes to Netty's frame parser, and the frames to the endpoint. The parser
 * gets one frame at a time, since it reports neither a CONTINUATION nor the type of a faulty frame.
 */
final class FrameInput implements Http2FrameListener {
  private static final int TYPE_OFFSET = 3;

  private final Http2Endpoint endpoint;
  private final DefaultHttp2FrameReader parser;
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private int bytesSinceFrame;
  private boolean awaitsPreface;
  private boolean settingsRead;
  private boolean failed;

  FrameInput(Http2Endpoint endpoint, long headerBytes) {
    this.endpoint = endpoint;
    this.parser = new DefaultHttp2FrameReader(new DefaultHttp2HeadersDecoder(true, headerBytes));
    this.awaitsPreface = endpoint.server;
  }

  /** A header block counts as one frame, however many it is sent in. */
  int bytesSinceFrame() {
    return bytesSinceFrame;
  }

  void read(ChannelHandlerContext ctx, ByteBuf bytes) {
    bytesSinceFrame += bytes.readableBytes();
    input = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(ctx.alloc(), input, bytes);
    try {
      if (!failed && (!awaitsPreface || readPreface())) {
        while (!failed && readFrame(ctx)) {}
      }
    } catch (Http2Exception fault) {
      failed = true;
      endpoint.fail(fault.error());
    } finally {
      if (failed || !input.isReadable()) {
        releaseInput();
      } else if (input.refCnt() == 1) {
        input.discardSomeReadBytes();
      }
    }
  }

  void close() {
    failed = true;
    parser.close();
    releaseInput();
  }

  @Override
  public int onDataRead(ChannelHandlerContext ctx, int id, ByteBuf data, int padding, boolean end)
      throws Http2Exception {
    frameRead();
    endpoint.dataRead(id, data, padding, end);
    return 0;
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext ctx, int id, Http2Headers headers, int padding, boolean end)
      throws Http2Exception {
    frameRead();
    endpoint.headersRead(id, headers, end);
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext ctx,
      int id,
      Http2Headers headers,
      int dependency,
      short weight,
      boolean exclusive,
      int padding,
      boolean end)
      throws Http2Exception {
    onHeadersRead(ctx, id, headers, padding, end);
  }

  @Override
  public void onPriorityRead(
      ChannelHandlerContext ctx, int id, int dependency, short weight, boolean exclusive)
      throws Http2Exception {
    frameRead();
  }

  @Override
  public void onRstStreamRead(ChannelHandlerContext ctx, int id, long code) throws Http2Exception {
    frameRead();
    endpoint.resetRead(id, code == Http2Error.REFUSED_STREAM.code());
  }

  @Override
  public void onSettingsAckRead(ChannelHandlerContext ctx) throws Http2Exception {
    frameRead();
  }

  @Override
  public void onSettingsRead(ChannelHandlerContext ctx, Http2Settings settings)
      throws Http2Exception {
    settingsRead = true;
    frameRead();
    endpoint.settingsRead(settings);
  }

  @Override
  public void onPingRead(ChannelHandlerContext ctx, long data) throws Http2Exception {
    frameRead();
    endpoint.frames.ping(true, data);
  }

  @Override
  public void onPingAckRead(ChannelHandlerContext ctx, long data) throws Http2Exception {
    frameRead();
  }

  @Override
  public void onPushPromiseRead(
      ChannelHandlerContext ctx, int id, int promisedId, Http2Headers headers, int padding) {
    throw new IllegalStateException("a push is refused before it is parsed");
  }

  @Override
  public void onGoAwayRead(ChannelHandlerContext ctx, int lastId, long code, ByteBuf debug)
      throws Http2Exception {
    frameRead();
    endpoint.goAwayRead(lastId);
  }

  @Override
  public void onWindowUpdateRead(ChannelHandlerContext ctx, int id, int bytes)
      throws Http2Exception {
    frameRead();
    endpoint.windowUpdateRead(id, bytes);
  }

  @Override
  public void onUnknownFrame(
      ChannelHandlerContext ctx, byte type, int id, Http2Flags flags, ByteBuf payload)
      throws Http2Exception {
    frameRead();
  }

  /** Returns false if no whole frame has come. */
  private boolean readFrame(ChannelHandlerContext ctx) throws Http2Exception {
    if (input.readableBytes() < FRAME_HEADER_LENGTH) {
      return false;
    }
    int length = input.getUnsignedMedium(input.readerIndex());
    byte type = input.getByte(input.readerIndex() + TYPE_OFFSET);
    if (length > DEFAULT_MAX_FRAME_SIZE) {
      throw connectionError(Http2Error.FRAME_SIZE_ERROR, "a frame beyond the largest");
    } else if (type == Http2FrameTypes.PUSH_PROMISE) {
      throw connectionError(Http2Error.PROTOCOL_ERROR, "a push, which neither side allows");
    } else if (input.readableBytes() < FRAME_HEADER_LENGTH + length) {
      return false;
    }
    endpoint.chargeFrame(type, length);
    try {
      parser.readFrame(ctx, input.readSlice(FRAME_HEADER_LENGTH + length), this);
    } catch (Http2Exception.StreamException fault) {
      frameRead();
      endpoint.streamFailed(type, fault);
    }
    return true;
  }

  private boolean readPreface() throws Http2Exception {
    ByteBuf preface = Http2CodecUtil.connectionPrefaceBuf();
    int length = Math.min(input.readableBytes(), preface.readableBytes());
    if (!ByteBufUtil.equals(input, input.readerIndex(), preface, preface.readerIndex(), length)) {
      throw connectionError(Http2Error.PROTOCOL_ERROR, "no preface");
    }
    awaitsPreface = length < preface.readableBytes();
    if (!awaitsPreface) {
      input.skipBytes(length);
    }
    return !awaitsPreface;
  }

  private void frameRead() throws Http2Exception {
    bytesSinceFrame = input.readableBytes();
    if (!settingsRead) {
      throw connectionError(Http2Error.PROTOCOL_ERROR, "a first frame that is not SETTINGS");
    }
    endpoint.requireWithinAllowance();
  }

  private void releaseInput() {
    input.release();
    input = Unpooled.EMPTY_BUFFER;
  }
}
