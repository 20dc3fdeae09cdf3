package usher.cluster;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http2.EmptyHttp2Headers;
import java.io.IOException;
import java.security.Principal;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import usher.cluster.ClientAuthorities.OwnCertificateAnswer;
import usher.files.credentials.CertifiedKey;
import usher.proxy.identity.ClusterAuthentication;
import usher.proxy.identity.Presentation;
import usher.proxy.upstream.ServerProbe;
import usher.proxy.upstream.Upstream;

/**
 * What the servers themselves show of whom they trust, kept current by polling. Not thread-safe.
 */
public final class TrustEvidence {
  /** A server reloads its CAs at any time, and says so nowhere. */
  private static final Duration AUTHORITY_PERIOD = Duration.ofSeconds(5);

  private static final Duration FRONT_PROXY_PERIOD = Duration.ofSeconds(30);

  /** Every user may read it and no stranger may, and unlike a review it meets no webhook. */
  private static final String DISCOVERY = "/api";

  private final Upstream upstream;
  private final Map<ServerProbe, Rechecks> servers = new LinkedHashMap<>();

  private static final class Rechecks {
    final Recheck<List<Principal>> named = new Recheck<>(AUTHORITY_PERIOD);
    final Recheck<OwnCertificateAnswer> own = new Recheck<>(AUTHORITY_PERIOD);
    final Recheck<FrontProxyProof> frontProxy = new Recheck<>(FRONT_PROXY_PERIOD);
  }

  public TrustEvidence(Upstream upstream) {
    this.upstream = upstream;
  }

  /**
   * Never waits.
   *
   * @param discover whether the client CAs are to be found out
   * @param version changes when a server may have restarted with other flags
   */
  public void poll(
      @Nullable ClusterAuthentication published, boolean discover, int version, long now) {
    List<ServerProbe> listed = upstream.probes();
    servers.keySet().retainAll(listed);
    CertifiedKey own = upstream.access().credentials().certificate();
    Supplier<CertifiedKey> frontProxy = upstream.frontProxy();
    for (ServerProbe probe : listed) {
      Rechecks server = servers.computeIfAbsent(probe, unknown -> new Rechecks());
      server.named.poll(version, now, probe::namedAuthorities);
      if (discover && own != null) {
        server.own.poll(List.of(version, own), now, () -> show(probe, own));
      }
      if (frontProxy != null) {
        X509Certificate certificate = frontProxy.get().leaf();
        Object about =
            List.of(
                version,
                certificate,
                server.named.failure(),
                Optional.ofNullable(server.named.answer()));
        server.frontProxy.poll(
            about, now, () -> FrontProxyProof.ask(probe, certificate, published));
      }
    }
  }

  /** Polls, waits up to that long for the answers, and takes them. */
  public void gather(
      @Nullable ClusterAuthentication published,
      boolean discover,
      int version,
      long now,
      Duration timeout) {
    poll(published, discover, version, now);
    CompletableFuture<?>[] answers =
        servers.values().stream()
            .flatMap(server -> Stream.of(server.named, server.own, server.frontProxy))
            .map(Recheck::settled)
            .toArray(CompletableFuture<?>[]::new);
    CompletableFuture.allOf(answers)
        .completeOnTimeout(null, timeout.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    poll(published, discover, version, now);
  }

  /** Those that some server accepts, since a caller could go to that one directly. */
  public List<X509Certificate> authorities(ClusterAuthentication published) {
    List<X509Certificate> bundle = upstream.access().credentials().serverAuthorities();
    return current().stream()
        .flatMap(
            server ->
                ClientAuthorities.accepted(
                    published.clientAuthorities(),
                    requireNonNullElse(server.named.answer(), List.of()),
                    bundle,
                    server.own.answer(),
                    Instant.now())
                    .stream())
        .distinct()
        .toList();
  }

  /** The names that some server gives, or null if none has shaken hands yet. */
  public @Nullable Set<Principal> named() {
    List<List<Principal>> answers =
        current().stream().flatMap(server -> Stream.ofNullable(server.named.answer())).toList();
    return answers.isEmpty()
        ? null
        : answers.stream().flatMap(List::stream).collect(Collectors.toSet());
  }

  /** Published client CAs that a server names, and that are not among the accepted ones. */
  public List<Principal> unproven(ClusterAuthentication published, List<X509Certificate> accepted) {
    Set<Principal> names = new HashSet<>(requireNonNullElse(named(), Set.of()));
    accepted.forEach(ca -> names.remove(ca.getSubjectX500Principal()));
    return published.clientAuthorities().stream()
        .<Principal>map(X509Certificate::getSubjectX500Principal)
        .filter(names::contains)
        .distinct()
        .toList();
  }

  /** A request may go to any server, so the worst answer counts. Null if none has answered. */
  public @Nullable FrontProxyProof frontProxy() {
    List<FrontProxyProof> proofs =
        current().stream()
            .flatMap(server -> Stream.ofNullable(server.frontProxy.answer()))
            .distinct()
            .toList();
    return proofs.stream()
        .filter(proof -> proof.headers() == null)
        .findFirst()
        .orElseGet(
            () ->
                proofs.stream().map(FrontProxyProof::headers).distinct().count() > 1
                    ? new FrontProxyProof(
                        proofs.get(0).certificate(),
                        null,
                        "the API servers read different --requestheader-* headers")
                    : proofs.stream().findFirst().orElse(null));
  }

  /** Everything that {@link #authorities} and {@link #frontProxy} rest on, to be compared. */
  List<Object> state() {
    List<Object> state =
        new ArrayList<>(List.of(upstream.access().credentials().serverAuthorities()));
    current()
        .forEach(
            each ->
                Stream.of(each.named, each.own, each.frontProxy)
                    .forEach(check -> state.add(Optional.ofNullable(check.answer()))));
    return state;
  }

  boolean isFrontProxy() {
    return upstream.frontProxy() != null;
  }

  /** What a server said before it went away counts only while no other can be reached. */
  private Collection<Rechecks> current() {
    List<Rechecks> reached =
        servers.values().stream()
            .filter(server -> server.named.answer() != null && server.named.failure().isEmpty())
            .toList();
    return reached.isEmpty() ? servers.values() : reached;
  }

  private static CompletableFuture<OwnCertificateAnswer> show(
      ServerProbe server, CertifiedKey own) {
    return server
        .ask(Presentation.SHARED_CERTIFICATE, EmptyHttp2Headers.INSTANCE, DISCOVERY, null)
        .thenCompose(
            answer ->
                answer.status() == 200 || answer.status() == 401
                    ? CompletableFuture.completedFuture(
                        new OwnCertificateAnswer(own.chain(), answer.status() == 200))
                    : CompletableFuture.failedFuture(
                        new IOException("it answered " + answer.status())));
  }
}
