package usher.upstream;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.credentials.CertifiedKey;
import usher.credentials.ClusterAccess;
import usher.identity.HeaderText;
import usher.identity.Presentation;
import usher.identity.Reviewer;

/** The API server as usher reaches it. It connects only when asked to. Safe on any thread. */
public final class Upstream implements AutoCloseable {
  static final int MOST_CONNECTIONS = 20_000;

  private static final int SWEEP_MILLIS = 250;

  private final EventLoops loops;
  private final ClusterAccess access;
  private final @Nullable Supplier<CertifiedKey> frontProxy;
  private final LongSupplier clock;
  private final Dialer dialer;
  private final Health health;
  private final OwnClient client;
  private final IdentityHashMap<EventExecutor, Pools> pools = new IdentityHashMap<>();
  private final List<Future<?>> sweepers = new ArrayList<>();
  private final AtomicInteger connections = new AtomicInteger();
  private final CompletableFuture<Void> selfLoop = new CompletableFuture<>();
  private final AsciiString mark =
      AsciiString.of("1.1 usher-" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
  private final AsciiString scheme;
  private final AsciiString authority;
  private final String pathPrefix;
  private volatile @Nullable InetSocketAddress ownListener;
  private volatile boolean closed;

  /** The front-proxy certificate is null in impersonation mode. */
  public Upstream(
      EventLoops loops, ClusterAccess access, @Nullable Supplier<CertifiedKey> frontProxy) {
    this(loops, access, frontProxy, System::nanoTime, InetAddress::getAllByName);
  }

  /** The clock gives monotonic nanoseconds, for pings and idle connections. */
  public Upstream(
      EventLoops loops,
      ClusterAccess access,
      @Nullable Supplier<CertifiedKey> frontProxy,
      LongSupplier clock,
      Resolver resolver) {
    this.loops = loops;
    this.access = access;
    this.frontProxy = frontProxy;
    this.clock = clock;
    URI server = access.endpoint().server();
    scheme = AsciiString.of(server.getScheme()).toLowerCase();
    authority = AsciiString.of(Dialer.authority(server));
    pathPrefix = server.getRawPath().replaceFirst("/+$", "");
    EventLoop home = loops.group().next();
    Dialer newDialer = new Dialer(loops, access, resolver, this::checkForSelf);
    dialer = newDialer;
    health =
        new Health(
            home, clock, () -> newDialer.dial(home, profile(Lane.QUICK, Presentation.CALLER)));
    client = new OwnClient(this, home);
    for (EventExecutor loop : loops.group()) {
      Pools each = new Pools(this, (EventLoop) loop);
      pools.put(loop, each);
      Runnable sweep = () -> each.forEach(pool -> pool.sweep(clock.getAsLong()));
      sweepers.add(
          loop.scheduleWithFixedDelay(sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS));
    }
  }

  public ApiClient apiClient() {
    return client;
  }

  public Reviewer reviewer() {
    return client;
  }

  public EventLoops loops() {
    return loops;
  }

  public ClusterAccess access() {
    return access;
  }

  public @Nullable Supplier<CertifiedKey> frontProxy() {
    return frontProxy;
  }

  public Pools pools(EventLoop loop) {
    return Objects.requireNonNull(pools.get(loop));
  }

  /** Completes if one of usher's own calls turns out to reach this very instance. */
  public CompletableFuture<Void> selfLoop() {
    return selfLoop;
  }

  public int connections() {
    return connections.get();
  }

  /** False while the circuit breaker is open. */
  public boolean available() {
    return health.isAvailable();
  }

  /** Names this instance's listener, by which a loop shows even when TLS with it fails. */
  public void listeningOn(InetSocketAddress address) {
    ownListener = address;
  }

  /** The value of {@code Via} on all that this instance sends. */
  public AsciiString mark() {
    return mark;
  }

  public boolean isMarked(Http2Headers headers) {
    if (!headers.contains(HttpHeaderNames.VIA)) {
      return false;
    }
    return headers.getAll(HttpHeaderNames.VIA).stream()
        .anyMatch(via -> AsciiString.contains(via, mark));
  }

  public boolean hasPathPrefix() {
    return !pathPrefix.isEmpty();
  }

  /** Points a request at the server and marks it. Once for each request. */
  public void address(Http2Headers headers) {
    headers.scheme(scheme).authority(authority).add(HttpHeaderNames.VIA, mark);
    if (hasPathPrefix()) {
      headers.path(pathPrefix + headers.path());
    }
  }

  /** Adds usher's present token where it belongs. For each attempt, since it may rotate. */
  public void authorize(Http2Headers headers, Presentation presentation) {
    String authorization =
        presentation == Presentation.USHER ? access.credentials().authorization() : null;
    if (authorization != null) {
      headers.set(HttpHeaderNames.AUTHORIZATION, HeaderText.encode(authorization));
    }
  }

  /** Reports a 401, which may mean that usher's own credentials need fetching again. */
  public void unauthorized(Presentation presentation) {
    if (presentation == Presentation.USHER) {
      access.credentialsRefused();
    }
  }

  @Override
  public void close() {
    closed = true;
    health.close();
    dialer.close();
    sweepers.forEach(sweeper -> sweeper.cancel(false));
    pools.forEach(
        (loop, each) -> {
          if (!loop.isShuttingDown()) {
            loop.submit(() -> each.forEach(Pool::close)).awaitUninterruptibly(1000);
          }
        });
  }

  @Override
  public String toString() {
    return scheme + "://" + authority + pathPrefix;
  }

  boolean isClosed() {
    return closed;
  }

  Health health() {
    return health;
  }

  void foundSelf() {
    selfLoop.complete(null);
  }

  /** A caller's token never travels with a certificate of usher's, which would outrank it. */
  TlsProfile profile(Lane lane, Presentation presentation) {
    ClusterAccess.Credentials credentials = access.credentials();
    CertifiedKey certificate =
        switch (presentation) {
          case CALLER -> null;
          case FRONT_PROXY -> Objects.requireNonNull(frontProxy).get();
          case USHER, SHARED_CERTIFICATE -> credentials.certificate();
        };
    return new TlsProfile(
        credentials.serverAuthorities(),
        access.endpoint().skipTlsVerify(),
        certificate,
        lane.transport());
  }

  Future<ServerConnection> dial(EventLoop loop, TlsProfile profile) {
    // Strangers and tunnels take a connection each, and must leave some for everyone else.
    int quarters =
        switch (profile.transport()) {
          case HTTP1 -> 2;
          case TUNNEL -> 3;
          case HTTP2_IF_POSSIBLE -> 4;
        };
    if (connections.get() >= MOST_CONNECTIONS / 4 * quarters) {
      return loop.newFailedFuture(new IOException("too many connections are open"));
    }
    long startedAt = clock.getAsLong();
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

  /** The innermost message, which is the one that names the cause. */
  static String describe(Throwable failure) {
    String message = failure.getClass().getSimpleName();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      message = Objects.requireNonNullElse(cause.getMessage(), message);
      if (cause instanceof UnknownHostException) {
        return "unknown host " + message;
      }
      if (cause instanceof CertificateException) {
        return "its certificate is not trusted: " + message;
      }
    }
    return message;
  }

  private void checkForSelf(Channel channel) {
    InetSocketAddress own = ownListener;
    if (own != null
        && channel.remoteAddress() instanceof InetSocketAddress peer
        && channel.localAddress() instanceof InetSocketAddress local
        && peer.getPort() == own.getPort()
        && !peer.isUnresolved()) {
      InetAddress address = peer.getAddress();
      boolean thisHost = address.isLoopbackAddress() || address.equals(local.getAddress());
      if (own.getAddress().isAnyLocalAddress() ? thisHost : own.getAddress().equals(address)) {
        foundSelf();
      }
    }
  }
}
