package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.List;
import usher.proxy.http.Http1Format.Framing;

/** The client's side of an HTTP/1.1 connection. */
final class Http1Client extends Http1Endpoint implements Connection.Outbound {
  private final Runnable onRoom;
  private final Parser parser = new Parser();
  private boolean headOnly;
  private boolean upgrading;
  private boolean endsAtClose;

  Http1Client(Channel channel, Runnable onRoom) {
    super(channel, false);
    this.onRoom = onRoom;
  }

  @Override
  public int room() {
    return stream == null && !last && channel.isActive() ? 1 : 0;
  }

  @Override
  public boolean isIdle() {
    return stream == null;
  }

  @Override
  public Stream open() {
    LineStream opened = new LineStream();
    stream = opened;
    return opened;
  }

  @Override
  public boolean ping() {
    return false;
  }

  @Override
  public void favourBulk() {
    paceReads();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    super.channelRead(ctx, message);
    if (stream == null && unparsedBytes() > 0) {
      close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    endsAtClose = false;
    ctx.fireExceptionCaught(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    if (stream != null && endsAtClose) {
      stream.receiveData(Unpooled.EMPTY_BUFFER, true);
    }
    super.channelInactive(ctx);
  }

  @Override
  void parse(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception {
    parser.decode(ctx, in, out);
  }

  @Override
  boolean expectsInput() {
    return stream != null;
  }

  @Override
  void headRead(HttpMessage head, boolean end) {
    LineStream current = stream;
    if (current == null) {
      return;
    }
    HttpResponse response = (HttpResponse) head;
    int code = response.status().code();
    if (code < 100 || code > 999 || (code == 101 && !upgrading)) {
      parseFailed(new IllegalStateException("unexpected status"));
      return;
    }
    Http2Headers headers = Http1Format.toHttp2(response.headers());
    headers.status(response.status().codeAsText());
    if (code == 101) {
      startTunnel(current);
    } else if (code >= 200) {
      endsAtClose =
          !end && !HttpUtil.isContentLengthSet(head) && !HttpUtil.isTransferEncodingChunked(head);
      // A server that refused an upgrade may still have handed the connection to its backend.
      last |= upgrading || endsAtClose || !HttpUtil.isKeepAlive(response);
    }
    current.receiveHeaders(headers, end && code >= 200);
  }

  @Override
  void parseFailed(Throwable cause) {
    if (stream != null) {
      stream.close(StreamEnd.RESET);
      stream.abort();
    }
  }

  @Override
  void writeHead(ByteBuf out, Http2Headers headers, boolean end) {
    headOnly = "HEAD".contentEquals(headers.method());
    upgrading = headers.contains(HttpHeaderNames.UPGRADE);

    Http1Format.line(out, headers.method() + " " + headers.path() + " HTTP/1.1");
    Http1Format.fields(Http1Format.line(out, "Host: " + headers.authority()), headers);
    framing =
        end || headers.contains(HttpHeaderNames.CONTENT_LENGTH) ? Framing.RAW : Framing.CHUNKED;
    if (framing == Framing.CHUNKED) {
      Http1Format.line(out, "Transfer-Encoding: chunked");
    }
    Http1Format.line(out, "");
  }

  /** Bytes beyond the response would be taken for the next caller's, so they end the connection. */
  @Override
  void streamFinished(boolean requestEnded) {
    boolean reusable = !last && requestEnded && unparsedBytes() == 0;
    stream = null;
    if (reusable) {
      onRoom.run();
    } else {
      last = true;
      discarding = true;
      channel.close();
    }
  }

  private final class Parser extends HttpResponseDecoder {
    Parser() {
      super(
          new HttpDecoderConfig()
              .setMaxHeaderSize(Connections.RESPONSE_HEADER_BYTES)
              .setMaxChunkSize(Integer.MAX_VALUE));
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
        throws Exception {
      super.decode(ctx, in, out);
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return headOnly || super.isContentAlwaysEmpty(message);
    }
  }
}
