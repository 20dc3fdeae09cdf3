package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess;
import usher.proxy.http.TlsProvider;
import usher.proxy.identity.Presentation;

/** What all connections to the API servers have in common. Safe on any thread. */
public final class Connector {
  static final int MAX_CONNECTIONS = 20_000;

  final EventLoops loops;

  /** The loop of usher's own calls, and of all checks on the servers' health. */
  final EventLoop home;

  /** Monotonic nanoseconds, for pings and idle connections. */
  final LongSupplier clock;

  final Resolver resolver;
  final ClusterAccess access;
  final TlsProvider tls;
  final @Nullable Supplier<CertifiedKey> frontProxy;
  final AtomicInteger connections = new AtomicInteger();
  final SelfLoop selfLoop = new SelfLoop();

  /** The front-proxy certificate is null in impersonation mode. */
  public Connector(
      EventLoops loops,
      ClusterAccess access,
      @Nullable Supplier<CertifiedKey> frontProxy,
      TlsProvider tls,
      LongSupplier clock,
      Resolver resolver) {
    this.loops = loops;
    this.home = loops.group().next();
    this.access = access;
    this.frontProxy = frontProxy;
    this.tls = tls;
    this.clock = clock;
    this.resolver = resolver;
  }

  /** A caller's token never travels with a certificate of usher's, which would outrank it. */
  TlsProfile profile(TrafficClass trafficClass, Presentation presentation) {
    ClusterAccess.Credentials credentials = access.credentials();
    CertifiedKey certificate =
        switch (presentation) {
          case CALLER -> null;
          case FRONT_PROXY -> Objects.requireNonNull(frontProxy).get();
          case USHER, SHARED_CERTIFICATE -> credentials.certificate();
        };
    return new TlsProfile(
        credentials.serverAuthorities(),
        access.location().skipTlsVerify(),
        certificate,
        trafficClass.transport(),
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
    return connections.get() < MAX_CONNECTIONS / 4 * quarters;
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
}
