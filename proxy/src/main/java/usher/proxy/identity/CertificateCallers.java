package usher.proxy.identity;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.handler.codec.http2.EmptyHttp2Headers;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.request.Sha256;
import usher.core.request.User;
import usher.files.credentials.CertificateChains;
import usher.files.credentials.CertificateChains.Usage;
import usher.files.credentials.CertifiedKey;

/** Decides what a client's certificate comes to, and how the server is told. Safe on any thread. */
final class CertificateCallers {
  static final Verdict UNTRUSTED = new Verdict.Denied(401, "Unauthorized");

  private static final long RECHECK_MILLIS = 1000;
  private static final int CACHED_BYTES = 16 << 20;

  private final Supplier<@Nullable CertifiedKey> own;
  private final @Nullable Supplier<CertifiedKey> frontProxy;
  private final InstantSource calendar;

  /** Spares a client that reconnects the signature checks, which take a millisecond or two. */
  private final Cache<String, CachedVerdict> verdicts =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(CACHED_BYTES)
          .weigher((String key, CachedVerdict cached) -> cached.weight())
          .build();

  /** A verdict, with everything that it rests on. */
  record CachedVerdict(
      Verdict verdict, CallerTrust cluster, @Nullable CertifiedKey key, long untilMillis) {
    private int weight() {
      return 1024 + (verdict instanceof Verdict.Caller caller ? 256 * caller.headers().size() : 0);
    }
  }

  CertificateCallers(
      Supplier<@Nullable CertifiedKey> own,
      @Nullable Supplier<CertifiedKey> frontProxy,
      InstantSource calendar) {
    this.own = own;
    this.frontProxy = frontProxy;
    this.calendar = calendar;
  }

  Verdict check(Session session, CallerTrust cluster) {
    CertifiedKey key = frontProxy == null ? own.get() : frontProxy.get();
    CachedVerdict cached = session.cached;
    if (cached == null || !holds(cached, cluster, key)) {
      cached = verdicts.getIfPresent(session.chainHash());
      if (cached == null || !holds(cached, cluster, key)) {
        cached = examine(session.chain, cluster, key);
        verdicts.put(session.chainHash(), cached);
      }
      session.cached = cached;
    }
    return cached.verdict();
  }

  @SuppressWarnings("ReferenceEquality") // Each is the same instance until it changes.
  private boolean holds(CachedVerdict cached, CallerTrust cluster, @Nullable CertifiedKey key) {
    return cached.cluster() == cluster
        && cached.key() == key
        && calendar.millis() <= cached.untilMillis();
  }

  private CachedVerdict examine(
      List<X509Certificate> chain, CallerTrust cluster, @Nullable CertifiedKey key) {
    Instant now = calendar.instant();
    User user = CertificateSubject.read(chain.get(0));
    boolean shared = frontProxy == null && key != null && key.leaf().equals(chain.get(0));
    Instant expiry =
        CertificateChains.verify(chain, cluster.authorities(), Usage.CLIENT, now).orElse(null);
    CallerTrust.FrontProxy proven = cluster.frontProxy();
    Verdict verdict;
    if (shared && user != null) {
      // The server itself verifies this one, so it needs no client CA here.
      verdict = caller(user, Presentation.SHARED_CERTIFICATE, null);
    } else if (cluster.authorities().isEmpty()) {
      verdict = postponed(cluster.problem());
    } else if (user == null || expiry == null) {
      verdict = UNTRUSTED;
    } else if (frontProxy == null) {
      verdict = impersonated(user);
    } else if (proven == null) {
      verdict = postponed(cluster.problem());
    } else if (!proven.certificate().equals(Objects.requireNonNull(key).leaf())) {
      verdict =
          postponed("the server has not been asked about the new front-proxy certificate yet");
    } else {
      verdict = caller(user, Presentation.FRONT_PROXY, proven.headers());
    }
    long until =
        expiry != null && verdict instanceof Verdict.Caller
            ? expiry.toEpochMilli()
            : now.toEpochMilli() + RECHECK_MILLIS;
    return new CachedVerdict(verdict, cluster, key, until);
  }

  /** Impersonation would put this user in a group that its certificate does not give it. */
  private static Verdict impersonated(User user) {
    boolean gainsGroup =
        user.name().equals(User.ANONYMOUS.name()) && !user.groups().contains(User.UNAUTHENTICATED);
    return gainsGroup ? UNTRUSTED : caller(user, Presentation.USHER, UserHeaders.IMPERSONATION);
  }

  private static Verdict postponed(String problem) {
    return new Verdict.Postponed(new Refusal(Reason.NO_CLIENT_CA, problem, 1));
  }

  private static Verdict caller(User user, Presentation presentation, @Nullable UserHeaders names) {
    String id = Objects.requireNonNull(user.extra().get(User.CREDENTIAL_ID)).get(0);
    return new Verdict.Caller(
        user,
        Sha256.abbreviate(id.substring(id.indexOf('=') + 1)),
        !Reviews.isAnonymous(user),
        presentation,
        names == null ? EmptyHttp2Headers.INSTANCE : names.of(user));
  }
}
