package usher.e2e;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.spdy.DefaultSpdyDataFrame;
import io.netty.handler.codec.spdy.DefaultSpdySynReplyFrame;
import io.netty.handler.codec.spdy.SpdyDataFrame;
import io.netty.handler.codec.spdy.SpdyFrame;
import io.netty.handler.codec.spdy.SpdyFrameCodec;
import io.netty.handler.codec.spdy.SpdyPingFrame;
import io.netty.handler.codec.spdy.SpdySynReplyFrame;
import io.netty.handler.codec.spdy.SpdySynStreamFrame;
import io.netty.handler.codec.spdy.SpdyVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The kubelet's end of an upgraded connection, as blocking streams. Like Kubernetes' own SPDY, it
 * has no flow control.
 */
final class SpdySession extends SimpleChannelInboundHandler<SpdyFrame> {
  private static final byte[] END = {};

  private final Channel channel;
  private final Map<Integer, Stream> streams = new HashMap<>();
  private final BlockingQueue<Stream> opened = new LinkedBlockingQueue<>();

  private SpdySession(Channel channel) {
    this.channel = channel;
  }

  static SpdySession upgrade(ChannelHandlerContext context, String protocol) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.SWITCHING_PROTOCOLS);
    response
        .headers()
        .set("Connection", "Upgrade")
        .set("Upgrade", "SPDY/3.1")
        .set("X-Stream-Protocol-Version", protocol);
    context.writeAndFlush(response);
    SpdySession session = new SpdySession(context.channel());
    ChannelPipeline pipeline = context.pipeline();
    pipeline.remove(HttpObjectAggregator.class);
    pipeline.addBefore(context.name(), null, session);
    pipeline.replace(HttpServerCodec.class, null, new SpdyFrameCodec(SpdyVersion.SPDY_3_1));
    return session;
  }

  /** Waits for the client to open this many more streams, and returns them by type. */
  Map<String, Stream> accept(int count) throws InterruptedException {
    Map<String, Stream> byType = new HashMap<>();
    while (byType.size() < count) {
      Stream stream = opened.take();
      byType.put(stream.type, stream);
    }
    return byType;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, SpdyFrame frame) {
    if (frame instanceof SpdySynStreamFrame open) {
      Stream stream = new Stream(open.streamId(), open.headers().getAsString("streamtype"));
      streams.put(stream.id, stream);
      SpdySynReplyFrame reply = new DefaultSpdySynReplyFrame(stream.id);
      // Netty leaves out an empty header block, which Go cannot read.
      reply.headers().set("streamtype", stream.type);
      context.writeAndFlush(reply);
      opened.add(stream);
    } else if (frame instanceof SpdyDataFrame data) {
      Stream stream = streams.get(data.streamId());
      stream.received.add(ByteBufUtil.getBytes(data.content()));
      if (data.isLast()) {
        stream.received.add(END);
      }
    } else if (frame instanceof SpdyPingFrame ping) {
      context.writeAndFlush(ping);
    }
  }

  /** Closing it ends only this side. */
  final class Stream extends OutputStream {
    private final int id;
    private final String type;
    private final BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();

    private Stream(int id, String type) {
      this.id = id;
      this.type = type;
    }

    /** Copies what the client sends, until it closes its side. */
    void drainTo(OutputStream sink) throws IOException, InterruptedException {
      for (byte[] bytes; (bytes = received.take()) != END; ) {
        sink.write(bytes);
        sink.flush();
      }
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      if (length > 0) {
        channel.writeAndFlush(
            new DefaultSpdyDataFrame(id, Unpooled.copiedBuffer(bytes, offset, length)));
      }
    }

    @Override
    public void close() {
      channel.writeAndFlush(new DefaultSpdyDataFrame(id).setLast(true));
    }
  }
}
