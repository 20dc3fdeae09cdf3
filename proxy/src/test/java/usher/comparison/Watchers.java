package usher.comparison;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import usher.lab.Ports;
import usher.proxy.http.Connection;
import usher.proxy.http.Connections;
import usher.proxy.http.Stream;
import usher.proxy.http.StreamEnd;
import usher.proxy.http.StreamListener;
import usher.proxy.http.TlsProvider;

/** Watches of one path, on a connection for each user. Counted on the testbed's loop. */
final class Watchers implements AutoCloseable {
  static final String QUERY = "allowWatchBookmarks=true&resourceVersion=1000&watch=true";

  private final Testbed bed;
  private final String path;
  private final int count;
  private final List<Channel> channels = new ArrayList<>();
  private final CompletableFuture<Void> broken = new CompletableFuture<>();
  private long awaited;
  private CompletableFuture<Void> reached;

  /** Returns when all are accepted. Users come one after another, so that none is refused. */
  Watchers(Testbed bed, int port, String path, int users, int each) {
    this.bed = bed;
    this.path = path;
    this.count = users * each;
    SslContext tls = tls();
    for (int user = 0; user < users; user++) {
      User next = new User(user, each);
      await(each, () -> next.connect(tls, port));
    }
  }

  /** Has one event after another sent to all, and returns how many were delivered. */
  long receiveFor(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    long events = 0;
    do {
      await((long) count * Content.EVENT.length, () -> bed.scripted().wake(path));
      events += count;
    } while (System.nanoTime() - end < 0);
    return events;
  }

  @Override
  public void close() {
    channels.forEach(channel -> channel.close().syncUninterruptibly());
  }

  /** An accepted watch counts one, and so does each byte of an event. */
  private void await(long amount, Runnable cause) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    bed.loops
        .group()
        .execute(
            () -> {
              awaited = amount;
              reached = done;
              cause.run();
            });
    CompletableFuture.anyOf(done, broken).orTimeout(1, TimeUnit.MINUTES).join();
  }

  private void arrived(int amount) {
    awaited -= amount;
    if (awaited == 0) {
      reached.complete(null);
    }
  }

  private SslContext tls() {
    try {
      SslContextBuilder builder =
          SslContextBuilder.forClient()
              .trustManager(bed.authority.certificate())
              .endpointIdentificationAlgorithm(null);
      return TlsProvider.BORINGSSL.build(builder, "h2");
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  private final class User {
    private final int number;
    private int unopened;
    private Connection.Outbound http;

    User(int number, int watches) {
      this.number = number;
      this.unopened = watches;
    }

    void connect(SslContext tls, int port) {
      Bootstrap bootstrap =
          new Bootstrap()
              .group(bed.loops.group())
              .channel(bed.loops.channelType())
              .handler(
                  new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                      Handshakes.then(channel, tls, protocol -> start(channel, protocol));
                    }
                  });
      channels.add(bootstrap.connect(Ports.address(port)).channel());
    }

    private void start(Channel channel, String protocol) {
      http =
          Connections.connect(channel, protocol, () -> channel.eventLoop().execute(this::openAll));
    }

    private void openAll() {
      for (; unopened > 0 && http.room() > 0; unopened--) {
        Stream stream = http.open();
        stream.listen(new Watch(stream));
        stream.writeHeaders(
            new DefaultHttp2Headers(false)
                .method("GET")
                .scheme("https")
                .authority(Ports.LOOPBACK)
                .path(path + "?" + QUERY)
                .add("accept", "application/json, */*")
                .add("user-agent", "controller/v1.0.0 (linux/amd64) kubernetes/$Format")
                .add("authorization", bed.authorization(number)),
            true);
      }
    }
  }

  private final class Watch implements StreamListener {
    private final Stream stream;

    Watch(Stream stream) {
      this.stream = stream;
    }

    @Override
    public void onHeaders(Http2Headers headers, boolean end) {
      if ("200".contentEquals(headers.status())) {
        arrived(1);
      } else {
        broken.completeExceptionally(new AssertionError("a watch got " + headers.status()));
      }
    }

    @Override
    public void onData(ByteBuf data, boolean end) {
      stream.releaseWindow(0);
      arrived(data.readableBytes());
    }

    @Override
    public void onClosed(StreamEnd ending) {
      broken.completeExceptionally(new AssertionError("a watch ended: " + ending));
    }
  }
}
