package usher.comparison;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLException;
import usher.files.credentials.CertifiedKey;
import usher.lab.Ports;
import usher.proxy.http.Connections;
import usher.proxy.http.InboundLimits;
import usher.proxy.http.Stream;
import usher.proxy.http.StreamEnd;
import usher.proxy.http.StreamListener;
import usher.proxy.http.TlsProvider;
import usher.proxy.upstream.EventLoops;

/** Answers at once, with kube-apiserver's headers and its 100 streams. The testbed's loop's. */
final class ScriptedBackend {
  private static final InboundLimits LIMITS =
      new InboundLimits(1 << 16, 1 << 20, 100, Integer.MAX_VALUE);
  private static final ByteBuf OBJECT = direct(Content.OBJECT);
  private static final ByteBuf LIST = direct(Content.LIST);
  private static final ByteBuf EVENT = direct(Content.EVENT);
  private static final String SCHEMA_UID = UUID.randomUUID().toString();
  private static final String LEVEL_UID = UUID.randomUUID().toString();

  private final Map<String, Set<Stream>> watches = new HashMap<>();

  ScriptedBackend(EventLoops loops, int port, CertifiedKey key) throws SSLException {
    SslContext tls =
        TlsProvider.BORINGSSL.build(
            SslContextBuilder.forServer(key.key(), key.chain()), "h2", "http/1.1");
    new ServerBootstrap()
        .group(loops.group())
        .channel(loops.serverChannelType())
        .childHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) {
                Handshakes.then(
                    channel,
                    tls,
                    protocol ->
                        Connections.serve(
                            channel, protocol, LIMITS, stream -> stream.listen(new Call(stream))));
              }
            })
        .bind(Ports.address(port))
        .syncUninterruptibly();
  }

  /** Sends one event to every watch of this path, as one write would. */
  void wake(String path) {
    watches.get(path).forEach(stream -> stream.writeData(EVENT));
  }

  private static ByteBuf direct(byte[] bytes) {
    return Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(bytes));
  }

  private static Http2Headers head(int status) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    return new DefaultHttp2Headers(false)
        .status(Integer.toString(status))
        .add("audit-id", new UUID(random.nextLong(), random.nextLong()).toString())
        .add("cache-control", "no-cache, private")
        .add("content-type", "application/json")
        .add("x-kubernetes-pf-flowschema-uid", SCHEMA_UID)
        .add("x-kubernetes-pf-prioritylevel-uid", LEVEL_UID)
        .add("date", Instant.ofEpochSecond(Instant.now().getEpochSecond()).toString());
  }

  private final class Call implements StreamListener {
    private final Stream stream;
    private Http2Headers request;
    private Set<Stream> audience;

    Call(Stream stream) {
      this.stream = stream;
    }

    @Override
    public void onHeaders(Http2Headers headers, boolean end) {
      request = headers;
      onData(Unpooled.EMPTY_BUFFER, end);
    }

    @Override
    public void onData(ByteBuf data, boolean end) {
      stream.releaseWindow(0);
      if (end) {
        answer(request.path().toString().split("\\?", 2));
        request = null;
      }
    }

    @Override
    public void onClosed(StreamEnd ending) {
      if (audience != null) {
        audience.remove(stream);
      }
    }

    private void answer(String[] target) {
      String path = target[0];
      if (path.equals(Content.OBJECT_PATH)) {
        send(200, OBJECT);
      } else if (path.equals(Content.LIST_PATH)) {
        send(200, LIST);
      } else if (path.equals(Content.REVIEW_PATH)) {
        String user = request.get("authorization").toString().split("[ .]", -1)[1];
        send(201, Unpooled.wrappedBuffer(Content.review(user)));
      } else if (List.of(Content.HEALTH_PATHS).contains(path)) {
        send(200, Unpooled.copiedBuffer("ok", UTF_8));
      } else if (target.length > 1 && target[1].equals(Watchers.QUERY)) {
        audience = watches.computeIfAbsent(path, any -> new LinkedHashSet<>());
        audience.add(stream);
        stream.writeHeaders(head(200), false);
      } else {
        send(404, Unpooled.copiedBuffer("{\"kind\":\"Status\",\"code\":404}", UTF_8));
      }
    }

    private void send(int status, ByteBuf body) {
      stream.writeHeaders(head(status).addInt("content-length", body.readableBytes()), false);
      stream.writeData(body);
      stream.end();
    }
  }
}
