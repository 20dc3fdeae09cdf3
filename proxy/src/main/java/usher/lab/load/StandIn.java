package usher.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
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
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import usher.files.credentials.CertifiedKey;
import usher.lab.LabException;
import usher.lab.Ports;

/** An HTTP/2 server on loopback that answers by a script. */
public final class StandIn implements AutoCloseable {
  private static final int STREAMS = 100;

  /** A JSON response. */
  public record Answer(String status, String body) {}

  /** Called on the server's thread, which it must not block. */
  public interface Script {
    CompletableFuture<Answer> answer(Http2Headers request, String body);
  }

  private final Script script;
  private final LoadThread thread;

  public StandIn(int port, CertifiedKey certificate, Script script) {
    this.script = script;
    SslContextBuilder builder =
        SslContextBuilder.forServer(certificate.key(), certificate.chain())
            .applicationProtocolConfig(Target.HTTP2_ONLY);
    SslContext tls = orFail("cannot set up TLS", builder::build);
    thread = new LoadThread("stand-in");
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

  private record Arriving(Http2Headers headers, StringBuilder body) {}

  private final class Responder extends Http2FrameAdapter {
    private final Map<Integer, Arriving> arriving = new HashMap<>();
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
      arriving.put(stream, new Arriving(headers, new StringBuilder()));
      if (last) {
        ask(context, stream);
      }
    }

    @Override
    public int onDataRead(
        ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last) {
      requireNonNull(arriving.get(stream)).body().append(data.toString(UTF_8));
      if (last) {
        ask(context, stream);
      }
      return data.readableBytes() + padding;
    }

    private void ask(ChannelHandlerContext context, int stream) {
      Arriving request = requireNonNull(arriving.remove(stream));
      var unused =
          script
              .answer(request.headers(), request.body().toString())
              .thenAccept(answer -> thread.execute(() -> respond(context, stream, answer)));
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
