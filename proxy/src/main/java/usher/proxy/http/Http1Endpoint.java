package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns HTTP/1.1 into one stream at a time, for either side.
 *
 * <p>It drives Netty's parser by hand and keeps the unparsed input itself. Bytes that follow a
 * message so wait untouched until it is known whether they are the next request or a tunnel's.
 */
abstract class Http1Endpoint extends ChannelInboundHandlerAdapter implements Connection {
  private static final int USUAL_HEAD_BYTES = 512;

  final Channel channel;
  final Outbox outbox;
  private final boolean server;
  private final List<Object> parsed = new ArrayList<>(2);
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private boolean parsing;
  private boolean tunnel;
  private boolean inputShut;
  private boolean outputShut;

  @Nullable LineStream stream;

  private @Nullable ReadPacer pacer;

  /** How the body that is being written shows its end. */
  Http1Format.Framing framing = Http1Format.Framing.NONE;

  /** Between a message's head and the end of its body. */
  boolean inBody;

  /** Nothing more will be parsed. */
  boolean discarding;

  /** No stream may follow the present one. */
  boolean last;

  Http1Endpoint(Channel channel, boolean server) {
    this.channel = channel;
    this.outbox = new Outbox(channel, () -> {});
    this.server = server;
  }

  abstract void parse(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception;

  abstract boolean expectsInput();

  abstract void headRead(HttpMessage head, boolean end);

  abstract void parseFailed(Throwable cause);

  abstract void writeHead(ByteBuf out, Http2Headers headers, boolean end);

  /** The stream completed, and was not a tunnel. */
  abstract void streamFinished(boolean requestEnded);

  /** A message was read to its end. */
  void messageRead() {}

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    input = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(ctx.alloc(), input, (ByteBuf) message);
    readInput();
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    if (pacer != null) {
      pacer.readComplete();
    }
    ctx.fireChannelReadComplete();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    if (event instanceof ChannelInputShutdownEvent || event instanceof SslCloseCompletionEvent) {
      // TLS announces the end before it hands over the bytes that came with it.
      channel.eventLoop().execute(this::inputEnded);
    }
    ctx.fireUserEventTriggered(event);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    discarding = true;
    if (stream != null) {
      stream.close(StreamEnd.LOST);
    }
    readInput();
    ctx.fireChannelInactive();
  }

  @Override
  public void drain() {
    last = true;
    if (stream == null) {
      close();
    }
  }

  final void close() {
    last = true;
    discarding = true;
    readInput();
    outbox.closeGently();
  }

  final void paceReads() {
    pacer = new ReadPacer(channel.eventLoop(), this::adjustReading);
  }

  final int unparsedBytes() {
    return input.readableBytes();
  }

  final void startTunnel(LineStream current) {
    tunnel = true;
    last = true;
    framing = Http1Format.Framing.RAW;
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    current.becomeTunnel();
    channel.eventLoop().execute(this::readInput);
  }

  /** Goes on with the input that is waiting, and reads more only if there is room for it. */
  final void readInput() {
    if (parsing) {
      return;
    }
    parsing = true;
    try {
      while (input.isReadable() && step()) {}
    } finally {
      parsing = false;
    }
    if (input.isReadable()) {
      input.discardSomeReadBytes();
    } else {
      input.release();
      input = Unpooled.EMPTY_BUFFER;
    }
    adjustReading();
  }

  /** Reads on while a request waits, unless more has come: that is how a client's leaving shows. */
  private void adjustReading() {
    boolean full = stream != null && stream.isWindowFull();
    boolean early = !tunnel && input.isReadable() && !expectsInput();
    boolean resting = pacer != null && pacer.isResting();
    channel.config().setAutoRead(discarding || !(full || early || resting));
  }

  private boolean step() {
    int before = input.readableBytes();
    if (discarding) {
      input.skipBytes(before);
    } else if (tunnel && stream != null) {
      stream.receiveData(input.readSlice(before), false);
    } else if (expectsInput()) {
      try {
        parseSome();
        deliver();
      } finally {
        parsed.forEach(ReferenceCountUtil::release);
        parsed.clear();
      }
    }
    return input.readableBytes() < before;
  }

  private void parseSome() {
    try {
      parse(channel.pipeline().context(this), input, parsed);
    } catch (Exception e) {
      discarding = true;
      parseFailed(e);
    }
  }

  private void deliver() {
    for (int i = 0; i < parsed.size() && !tunnel && !discarding; i++) {
      HttpObject part = (HttpObject) parsed.get(i);
      if (part.decoderResult().isFailure()) {
        discarding = true;
        parseFailed(part.decoderResult().cause());
      } else if (part instanceof HttpMessage head) {
        boolean end =
            i + 1 < parsed.size() && parsed.get(i + 1) == LastHttpContent.EMPTY_LAST_CONTENT;
        i += end ? 1 : 0;
        inBody = !end;
        headRead(head, end);
      } else {
        contentRead((HttpContent) part);
      }
    }
  }

  private void contentRead(HttpContent part) {
    LineStream current = stream;
    inBody = !(part instanceof LastHttpContent);
    if (current == null) {
      return;
    }
    if (pacer != null) {
      pacer.bodyRead(part.content().readableBytes(), !inBody);
    }
    if (part instanceof LastHttpContent end && !end.trailingHeaders().isEmpty()) {
      current.receiveData(part.content(), false);
      current.receiveTrailers(Http1Format.toHttp2(end.trailingHeaders()));
    } else {
      current.receiveData(part.content(), !inBody);
    }
    if (!inBody) {
      messageRead();
    }
  }

  private void inputEnded() {
    if (!tunnel) {
      channel.close();
    } else if (!inputShut && stream != null) {
      inputShut = true;
      readInput();
      stream.receiveData(Unpooled.EMPTY_BUFFER, true);
      if (stream.isClosed()) {
        channel.close();
      }
    } else if (discarding) {
      channel.close();
    }
  }

  /** The stream that has this connection to itself. */
  final class LineStream extends Stream {
    LineStream() {
      super(outbox, server);
    }

    @Override
    int sendWindow() {
      return Integer.MAX_VALUE;
    }

    @Override
    void sendHeaders(Http2Headers headers, boolean end) {
      writeHead(outbox.reserve(USUAL_HEAD_BYTES), headers, end);
    }

    @Override
    void sendData(ByteBuf data, int index, int length) {
      framing.write(outbox, data, index, length);
    }

    @Override
    void sendEnd(@Nullable Http2Headers trailers) {
      framing.end(outbox, trailers);
    }

    @Override
    void endTunnelOutput() {
      if (!outputShut) {
        outputShut = true;
        Sockets.halfClose(channel);
      }
    }

    @Override
    void windowWidened(int bytes) {
      adjustReading();
    }

    @Override
    void windowReleased(int bytes) {
      adjustReading();
    }

    @Override
    void finish(boolean requestEnded) {
      if (!tunnel) {
        streamFinished(requestEnded);
      } else if (inputShut) {
        channel.close();
      } else {
        Http1Endpoint.this.close();
      }
    }

    @Override
    void abort() {
      last = true;
      discarding = true;
      if (server && framing == Http1Format.Framing.UNTIL_CLOSE && channel.isActive()) {
        // Only a TCP reset tells this client that the body is not whole.
        channel.config().setOption(ChannelOption.SO_LINGER, 0);
      }
      Sockets.closeAbruptly(channel);
    }
  }
}
