package usher.proxy.upstream;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import usher.core.placement.PlacementHint;
import usher.core.time.Guarded;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess;
import usher.proxy.http.TlsProvider;
import usher.proxy.identity.HeaderText;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.Reviewer;

/** The API servers as usher reaches them. It connects only when asked to. Safe on any thread. */
public final class Upstream implements AutoCloseable {
  static final int MAX_CONNECTIONS = 20_000;

  private static final long SWEEP_MILLIS = Balancer.STEP.toMillis();

  /** The loop of usher's own calls, and of all checks on the servers' health. */
  final EventLoop home;

  final LongSupplier clock;
  private final EventLoops loops;
  private final ClusterAccess access;
  private final @Nullable Supplier<CertifiedKey> frontProxy;
  private final TlsProvider tls;
  private final Resolver resolver;
  private final Balancer balancer;
  private final OwnClient client;
  private final List<Future<?>> sweepers = new ArrayList<>();

  private final CompletableFuture<Void> selfLoop = new CompletableFuture<>();
  private final AsciiString mark =
      AsciiString.of("1.1 usher-" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
  private final boolean hasPathPrefix;
  private volatile @Nullable InetSocketAddress ownListener;

  /** The front-proxy certificate is null in impersonation mode. */
  public Upstream(
      EventLoops loops,
      ClusterAccess access,
      ServerList servers,
      @Nullable Supplier<CertifiedKey> frontProxy,
      TlsProvider tls) {
    this(loops, access, servers, frontProxy, tls, System::nanoTime, InetAddress::getAllByName);
  }

  /** The clock gives monotonic nanoseconds, for pings and idle connections. */
  public Upstream(
      EventLoops loops,
      ClusterAccess access,
      ServerList servers,
      @Nullable Supplier<CertifiedKey> frontProxy,
      TlsProvider tls,
      LongSupplier clock,
      Resolver resolver) {
    this.tls = tls;
    this.loops = loops;
    this.access = access;
    this.frontProxy = frontProxy;
    this.clock = clock;
    this.resolver = resolver;
    hasPathPrefix = !Backend.pathPrefix(access.endpoint().server()).isEmpty();
    home = loops.group().next();
    balancer = new Balancer(this);
    balancer.configure(servers);
    client = new OwnClient(this, null);
    sweepers.add(
        home.scheduleWithFixedDelay(
            Guarded.task("Weighing the servers", balancer::step),
            0,
            SWEEP_MILLIS,
            TimeUnit.MILLISECONDS));
    for (EventExecutor loop : loops.group()) {
      Runnable sweep = Guarded.task("A sweep", () -> sweep((EventLoop) loop));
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

  public TlsProvider tls() {
    return tls;
  }

  /** One for each listed server. */
  public List<ServerProbe> probes() {
    return balancer.members().stream()
        .filter(member -> member.listed)
        .<ServerProbe>map(member -> member.client)
        .toList();
  }

  public Balancer balancer() {
    return balancer;
  }

  public Route route(PlacementHint hint, VersionPin pin) {
    return new Route(balancer, hint, pin);
  }

  /** Completes if one of usher's own calls turns out to reach this very instance. */
  public CompletableFuture<Void> selfLoop() {
    return selfLoop;
  }

  public int connections() {
    return balancer.members().stream().mapToInt(member -> member.backend.connections()).sum();
  }

  /** False while every server's circuit breaker is open. */
  public boolean available() {
    for (Member member : balancer.members()) {
      if (member.listed && member.backend.health.isAvailable()) {
        return true;
      }
    }
    return false;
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
    return hasPathPrefix;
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
    sweepers.forEach(sweeper -> sweeper.cancel(false));
    for (Member member : balancer.members()) {
      member.backend.close();
      for (EventExecutor loop : loops.group()) {
        if (!loop.isShuttingDown()) {
          Pools pools = member.backend.pools((EventLoop) loop);
          loop.submit(() -> pools.forEach(Pool::close)).awaitUninterruptibly(1000);
        }
      }
    }
  }

  @Override
  public String toString() {
    return balancer.members().stream()
        .filter(member -> member.listed)
        .map(member -> member.endpoint.name())
        .collect(Collectors.joining(", "));
  }

  Dialer newDialer(Supplier<ClusterAccess.Endpoint> endpoint) {
    return new Dialer(loops, endpoint, resolver, this::checkForSelf);
  }

  void foundSelf() {
    selfLoop.complete(null);
  }

  /** A caller's token never travels with a certificate of usher's, which would outrank it. */
  TlsProfile profile(TrafficClass lane, Presentation presentation) {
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
        lane.transport(),
        tls);
  }

  boolean hasRoomFor(TrafficClass.Transport transport) {
    // Strangers and tunnels take a connection each, and must leave some for everyone else.
    int quarters =
        switch (transport) {
          case HTTP1 -> 2;
          case TUNNEL -> 3;
          case HTTP2_IF_POSSIBLE -> 4;
        };
    return connections() < MAX_CONNECTIONS / 4 * quarters;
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

  private void sweep(EventLoop loop) {
    for (Member member : balancer.members()) {
      Pools pools = member.backend.pools(loop);
      pools.forEach(pool -> pool.sweep(clock.getAsLong()));
      if (!member.listed) {
        pools.forEach(Pool::drain);
      }
    }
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
