package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.lab.LabException.orFail;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.time.Duration;
import java.util.Map;
import usher.files.credentials.CertifiedKey;
import usher.lab.LabException;
import usher.lab.Ports;

/**
 * A stand-in for a server that is far away but never overloaded: it answers anything after the same
 * delay. It knows whose each token is, and has no policy and no client CA to offer.
 */
public final class SlowServer implements AutoCloseable {
  private static final int STREAMS = 100;
  private static final String OBJECT =
      "{\"kind\":\"ConfigMap\",\"apiVersion\":\"v1\",\"metadata\":{\"name\":\"small\"}}";
  private static final String NOT_FOUND =
      """
      {"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","code":404}""";
  private static final String REVIEW =
      """
      {"kind":"SelfSubjectReview","apiVersion":"authentication.k8s.io/v1","status":\
      {"userInfo":{"username":"%s","groups":["tenants","system:authenticated"]}}}""";

  private record Answer(String status, String body) {}

  private final Duration delay;
  private final Map<String, String> usersByToken;
  private final LoadThread thread;

  public SlowServer(
      int port, CertifiedKey certificate, Map<String, String> usersByToken, Duration delay) {
    this.delay = delay;
    this.usersByToken = Map.copyOf(usersByToken);
    SslContextBuilder builder =
        SslContextBuilder.forServer(certificate.key(), certificate.chain())
            .applicationProtocolConfig(Target.HTTP2_ONLY);
    SslContext tls = orFail("cannot set up TLS", builder::build);
    thread = new LoadThread("slow-server");
    ChannelFuture bound =
        thread
            .listener()
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    channel
                        .pipeline()
                        .addLast(
                            tls.newHandler(channel.alloc()), new Responder().codec, new Closer());
                  }
                })
            .bind(Ports.address(port))
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      thread.close();
      throw new LabException("cannot listen on port " + port, bound.cause());
    }
  }

  @Override
  public void close() {
    thread.close();
  }

  private Answer answer(Http2Headers request) {
    String target = request.path().toString();
    if (target.contains("/selfsubjectreviews")) {
      String token =
          request.get(HttpHeaderNames.AUTHORIZATION, "").toString().replace("Bearer ", "");
      return new Answer("201", REVIEW.formatted(usersByToken.getOrDefault(token, "admin")));
    }
    boolean missing = target.startsWith("/apis/") || target.contains("/kube-system/");
    return missing ? new Answer("404", NOT_FOUND) : new Answer("200", OBJECT);
  }

  private final class Responder extends Http2FrameAdapter {
    final Http2ConnectionHandler codec =
        new Http2ConnectionHandlerBuilder()
            .server(true)
            .initialSettings(new Http2Settings().maxConcurrentStreams(STREAMS))
            .frameListener(this)
            .build();

    @Override
    public void onHeadersRead(
        ChannelHandlerContext context,
        int stream,
        Http2Headers headers,
        int dependency,
        short weight,
        boolean exclusive,
        int padding,
        boolean last) {
      thread.after(delay, () -> respond(context, stream, answer(headers)));
    }

    private void respond(ChannelHandlerContext context, int stream, Answer answer) {
      if (codec.connection().stream(stream) == null) {
        return;
      }
      Http2Headers headers =
          new DefaultHttp2Headers(false, 2)
              .status(answer.status())
              .add(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON);
      ByteBuf body = Unpooled.wrappedBuffer(answer.body().getBytes(UTF_8));
      codec.encoder().writeHeaders(context, stream, headers, 0, false, context.newPromise());
      codec.encoder().writeData(context, stream, body, 0, true, context.newPromise());
      context.channel().flush();
    }
  }

  /** Clients end by dropping their connections, which is no news. */
  private static final class Closer extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
