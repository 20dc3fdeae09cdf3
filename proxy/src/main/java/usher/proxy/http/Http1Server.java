package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import usher.proxy.http.Http1Format.Framing;

/** The server's side of an HTTP/1.1 connection. Pipelined requests are taken one by one. */
final class Http1Server extends Http1Endpoint implements Connection.Inbound {
  private static final Pattern ORIGIN = Pattern.compile("(?i)https?://[^/?]*");
  private static final int METHOD_AND_VERSION_BYTES = 64;

  private final Consumer<Stream> acceptor;
  private final Parser parser;
  private int headBytes;
  private boolean http10;
  private boolean headOnly;
  private boolean awaitsContinue;
  private boolean retiring;

  Http1Server(Channel channel, InboundLimits limits, Consumer<Stream> acceptor) {
    super(channel, true);
    this.acceptor = acceptor;
    this.parser =
        new Parser(
            new HttpDecoderConfig()
                .setMaxInitialLineLength(limits.targetBytes() + METHOD_AND_VERSION_BYTES)
                .setMaxHeaderSize(limits.headerBytes())
                .setMaxChunkSize(Integer.MAX_VALUE)
                .setStrictLineParsing(true));
  }

  @Override
  public void drainAfterNext() {
    retiring = true;
  }

  @Override
  public int stalledBytes() {
    return outbox.stalledBytes();
  }

  @Override
  public long progress() {
    return outbox.batch();
  }

  @Override
  public int unfinishedBytes() {
    return headBytes + unparsedBytes();
  }

  @Override
  void parse(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception {
    int before = in.readableBytes();
    parser.decode(ctx, in, out);
    headBytes = out.isEmpty() ? headBytes + before - in.readableBytes() : 0;
  }

  @Override
  boolean expectsInput() {
    return stream == null || inBody;
  }

  @Override
  void headRead(HttpMessage head, boolean end) {
    HttpRequest request = (HttpRequest) head;
    http10 = request.protocolVersion().equals(HttpVersion.HTTP_1_0);
    headOnly = request.method().equals(HttpMethod.HEAD);
    awaitsContinue = HttpUtil.is100ContinueExpected(request);
    last |= http10 || !HttpUtil.isKeepAlive(request);
    String problem = problemWith(request);
    if (problem != null) {
      refuse(400, problem);
      return;
    }
    Http2Headers headers = Http1Format.toHttp2(request.headers());
    accept().receiveHeaders(headers.method(request.method().name()).path(target(request)), end);
  }

  @Override
  void parseFailed(Throwable cause) {
    if (cause instanceof TooLongHttpLineException && !inBody) {
      refuse(414, "the request target is too long");
    } else if (cause instanceof TooLongHttpHeaderException) {
      refuse(431, "the request's headers are too large");
    } else {
      // The parser's own message would quote the request, which may hold a token.
      refuse(400, inBody ? "the request's body is badly framed" : "the request is not valid HTTP");
    }
  }

  @Override
  void writeHead(ByteBuf out, Http2Headers headers, boolean end) {
    HttpResponseStatus status = HttpResponseStatus.parseLine(headers.status());
    int code = status.code();

    if (code < 200 && http10) {
      return;
    }
    Http1Format.fields(Http1Format.line(out, "HTTP/1.1 " + status), headers);
    if (code == 100) {
      awaitsContinue = false;
    } else if (code == 101 && stream != null) {
      startTunnel(stream);
    } else if (code >= 200) {
      frameBody(out, headers, code, end);
      // A client that was never told to go on may or may not send its body.
      last |= retiring || (awaitsContinue && inBody);
      if (last) {
        Http1Format.line(out, "Connection: close");
      }
    }
    Http1Format.line(out, "");
  }

  @Override
  void streamFinished(boolean requestEnded) {
    if (last) {
      close();
    } else {
      messageRead();
      readInput();
    }
  }

  /** After an early response, the rest of the request is read and dropped. */
  @Override
  void messageRead() {
    if (stream != null && stream.isClosed() && !inBody) {
      stream = null;
      headOnly = false;
    }
  }

  private void frameBody(ByteBuf out, Http2Headers headers, int code, boolean end) {
    if (headOnly || code == 204 || code == 304) {
      framing = Framing.NONE;
    } else if (headers.contains(HttpHeaderNames.CONTENT_LENGTH)) {
      framing = Framing.RAW;
    } else if (end) {
      framing = Framing.NONE;
      Http1Format.line(out, "Content-Length: 0");
    } else if (http10) {
      framing = Framing.UNTIL_CLOSE;
    } else {
      framing = Framing.CHUNKED;
      Http1Format.line(out, "Transfer-Encoding: chunked");
    }
  }

  private @Nullable String problemWith(HttpRequest request) {
    if (!http10 && !request.protocolVersion().equals(HttpVersion.HTTP_1_1)) {
      return "the request is not HTTP/1.1";
    }
    int hosts = request.headers().getAll(HttpHeaderNames.HOST).size();
    if (hosts > 1 || (hosts == 0 && !http10)) {
      return "the request needs exactly one Host header";
    }
    List<String> codings = request.headers().getAll(HttpHeaderNames.TRANSFER_ENCODING);
    if (!codings.isEmpty()
        && (http10 || codings.size() > 1 || !codings.get(0).equalsIgnoreCase("chunked"))) {
      return "the only Transfer-Encoding is chunked, on HTTP/1.1";
    }
    return null;
  }

  private static String target(HttpRequest request) {
    String target = request.uri();
    if (target.startsWith("/")) {
      return target;
    }
    Matcher origin = ORIGIN.matcher(target);
    if (!origin.lookingAt()) {
      return target;
    }
    String rest = target.substring(origin.end());
    return rest.startsWith("/") ? rest : "/" + rest;
  }

  private void refuse(int status, String problem) {
    discarding = true;
    last = true;
    headBytes = 0;
    LineStream current = stream == null ? accept() : stream;
    if (current.isClosed()) {
      close();
    } else {
      current.receiveMalformed(status, problem);
    }
  }

  private LineStream accept() {
    LineStream accepted = new LineStream();
    stream = accepted;
    acceptor.accept(accepted);
    return accepted;
  }

  private static final class Parser extends HttpRequestDecoder {
    Parser(HttpDecoderConfig config) {
      super(config);
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
        throws Exception {
      super.decode(ctx, in, out);
    }

    @Override
    protected void handleTransferEncodingChunkedWithContentLength(HttpMessage message) {
      throw new IllegalArgumentException("both Content-Length and Transfer-Encoding");
    }
  }
}
