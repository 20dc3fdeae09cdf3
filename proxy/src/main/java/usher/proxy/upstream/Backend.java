package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.URI;
import java.security.Principal;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import usher.files.credentials.ClusterAccess;
import usher.proxy.identity.Presentation;

/** One API server's connections and circuit breaker. Safe on any thread. */
final class Backend {
  final Upstream upstream;
  final Health health;
  private final Dialer dialer;
  private final IdentityHashMap<EventExecutor, Pools> pools = new IdentityHashMap<>();
  private final AtomicInteger connections = new AtomicInteger();
  private final AsciiString scheme;
  private final AsciiString authority;
  private final String pathPrefix;
  private volatile boolean closed;

  Backend(Upstream upstream, Supplier<ClusterAccess.Endpoint> endpoint) {
    this.upstream = upstream;
    URI server = endpoint.get().server();
    scheme = AsciiString.of(server.getScheme()).toLowerCase();
    authority = AsciiString.of(Dialer.authority(server));
    pathPrefix = pathPrefix(server);
    Dialer own = upstream.newDialer(endpoint);
    dialer = own;
    EventLoop home = upstream.home;
    health =
        new Health(
            toString(),
            home,
            upstream.clock,
            () -> own.dial(home, upstream.profile(TrafficClass.QUICK, Presentation.CALLER)));
    for (EventExecutor loop : upstream.loops().group()) {
      pools.put(loop, new Pools(this, (EventLoop) loop));
    }
  }

  static String pathPrefix(URI server) {
    return server.getRawPath().replaceFirst("/+$", "");
  }

  /** To be used on that loop only. */
  Pools pools(EventLoop loop) {
    return Objects.requireNonNull(pools.get(loop));
  }

  void address(Http2Headers headers, CharSequence path) {
    headers.scheme(scheme).authority(authority);
    if (!pathPrefix.isEmpty()) {
      headers.path(pathPrefix + path);
    } else if (headers.path() != path) {
      headers.path(path);
    }
  }

  int connections() {
    return connections.get();
  }

  boolean isClosed() {
    return closed;
  }

  Future<ServerConnection> dial(EventLoop loop, TlsProfile profile) {
    if (!upstream.hasRoomFor(profile.transport())) {
      return loop.newFailedFuture(new IOException("too many connections are open"));
    }
    long startedAt = upstream.clock.getAsLong();
    Future<ServerConnection> dial = dialer.dial(loop, profile);
    return dial.addListener(
        done -> {
          if (dial.isSuccess()) {
            connections.incrementAndGet();
            dial.getNow().channel().closeFuture().addListener(x -> connections.decrementAndGet());
            health.connected();
          } else if (!closed) {
            health.failed(startedAt, dial.cause());
          }
        });
  }

  CompletableFuture<List<Principal>> namedAuthorities() {
    return dialer.namedAuthorities(
        upstream.home, upstream.profile(TrafficClass.APART, Presentation.CALLER));
  }

  /** Makes no more connections. Those that are open stay so. */
  void close() {
    closed = true;
    health.close();
    dialer.close();
  }

  @Override
  public String toString() {
    return scheme + "://" + authority + pathPrefix;
  }
}
