package usher.proxy.identity;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.EmptyHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.core.request.Sha256;
import usher.core.request.User;
import usher.core.time.Clock;
import usher.files.credentials.CertifiedKey;
import usher.proxy.identity.Verdict.Caller;

/**
 * Works out who is asking and what the server is shown, such that a caller can do what it could do
 * directly and never more. Safe on any thread, and never blocks.
 */
public final class Identities {
  /** A longer token is not worth holding for a review. The server still judges it. */
  static final int MAX_REVIEWED_TOKEN = 128 * 1024;

  private final Supplier<CallerTrust> cluster;
  private final CertificateCallers certificates;
  private final SelfReviews tokens;
  private final SelfReviews impersonations;
  private final ImpersonationGate gate;
  private final ReviewTrouble trouble;

  /**
   * Where the certificates come from. Each supplier gives the same instance until it changes.
   *
   * @param own usher's client certificate, if it has one
   * @param frontProxy null in impersonation mode
   */
  public record Trust(
      Supplier<CallerTrust> cluster,
      Supplier<@Nullable CertifiedKey> own,
      @Nullable Supplier<CertifiedKey> frontProxy) {}

  public Identities(
      Trust trust, Reviewer reviewer, ReviewTrouble trouble, Clock clock, InstantSource calendar) {
    ReviewQueue queue = new ReviewQueue();
    cluster = trust.cluster();
    certificates = new CertificateCallers(trust.own(), trust.frontProxy(), calendar);
    this.trouble = trouble;
    tokens = new SelfReviews(reviewer, queue, clock, trouble, Duration.ofMinutes(5), false);
    impersonations = new SelfReviews(reviewer, queue, clock, trouble, Duration.ofSeconds(10), true);
    gate = new ImpersonationGate(reviewer, queue, clock);
    Reviews.warmUp();
  }

  /**
   * Removes from the headers, before it returns, all that the server must not see. The future is
   * already complete unless a review is needed, and never fails.
   *
   * @param urgent whether a first review should not wait behind the address's other ones
   */
  public CompletableFuture<Verdict> identify(
      Session session, Http2Headers headers, boolean urgent) {
    CallerTrust trusted = cluster.get();
    Impersonation claim = screen(headers, trusted.published());
    Verdict byCertificate = session.chain.isEmpty() ? null : certificates.check(session, trusted);
    if (byCertificate instanceof Caller caller) {
      if (caller.presentation() == Presentation.FRONT_PROXY && trusted.published() == null) {
        FrontProxyHeaders.keepOnlyOrdinary(headers);
      }
      return withCertificate(session, caller, headers, claim);
    }
    CharSequence token = BearerTokens.find(headers);
    if (byCertificate != null && token == null) {
      return CompletableFuture.completedFuture(byCertificate);
    }
    if (token == null) {
      return CompletableFuture.completedFuture(unknown(User.ANONYMOUS, session));
    }
    return withToken(session, token, claim, urgent);
  }

  /** Reports how the server answered a request whose caller was taken to be known, or not. */
  public void answered(Session session, Http2Headers request, boolean known, int status) {
    if (known ? status != 401 : status / 100 != 2) {
      return;
    }
    CharSequence token = BearerTokens.find(request);
    if (token == null || token.length() > MAX_REVIEWED_TOKEN) {
      return;
    }
    if (known) {
      tokens.forget(session.hashOf(token));
    } else if (tokens.wasRefused(session.hashOf(token))) {
      trouble.refusedByProxy();
    }
  }

  public long tokenReviews() {
    return tokens.made();
  }

  private CompletableFuture<Verdict> withCertificate(
      Session session, Caller caller, Http2Headers headers, @Nullable Impersonation claim) {
    headers.remove(HttpHeaderNames.AUTHORIZATION);
    if (caller.presentation() == Presentation.USHER && claim != null) {
      for (CharSequence name : List.copyOf(headers.names())) {
        if (FrontProxyHeaders.startsWith(name, Impersonation.PREFIX)) {
          headers.remove(name);
        }
      }
      if (!claim.isEmpty()) {
        return gate.judge(session, caller, claim);
      }
    }
    return CompletableFuture.completedFuture(
        claim == null
            ? caller
            : asClaimed(session, caller, session.chainHash(), caller.headers(), claim));
  }

  private CompletableFuture<Verdict> withToken(
      Session session, CharSequence token, @Nullable Impersonation claim, boolean urgent) {
    if (token.length() > MAX_REVIEWED_TOKEN) {
      return CompletableFuture.completedFuture(unverified(session));
    }
    String hash = session.hashOf(token);
    Supplier<SelfReviews.Question> question =
        () -> new SelfReviews.Question(Presentation.CALLER, bearing(token), token.length());
    return tokens
        .find(hash, session.address, urgent, question)
        .thenApply(
            outcome -> {
              User user = outcome.user();
              if (user == null) {
                return outcome.refused() ? unverified(session) : unreviewed(session, hash);
              }
              Caller caller =
                  new Caller(
                      user,
                      Sha256.abbreviate(hash),
                      !Reviews.isAnonymous(user),
                      Presentation.CALLER,
                      EmptyHttp2Headers.INSTANCE);
              return claim == null
                  ? caller
                  : asClaimed(session, caller, hash, bearing(token), claim);
            });
  }

  /**
   * The server judges this claim itself. Until it is known to allow it, the request waits in the
   * caller's own queue, since anyone can claim to be in {@code system:masters}.
   */
  private Caller asClaimed(
      Session session,
      Caller caller,
      String credentialHash,
      Http2Headers credentials,
      Impersonation claim) {
    if (claim.user().name().isEmpty() || !claim.survivesAsHeaders()) {
      return caller;
    }
    Supplier<SelfReviews.Question> question =
        () -> {
          Http2Headers shown = claim.headers().add(credentials);
          int bytes = claim.weight() + credentials.get(HttpHeaderNames.AUTHORIZATION, "").length();
          return new SelfReviews.Question(caller.presentation(), shown, bytes);
        };
    User allowed =
        impersonations
            .find(credentialHash + claim.hash(), session.address, false, question)
            .getNow(SelfReviews.Outcome.UNANSWERED)
            .user();
    return allowed == null ? caller : caller.queuedAs(allowed);
  }

  /** Strips front-proxy headers, and returns the claim if there is any impersonation header. */
  private static @Nullable Impersonation screen(
      Http2Headers headers, @Nullable ClusterAuthentication cluster) {
    List<CharSequence> forged = null;
    boolean impersonates = false;
    for (Map.Entry<CharSequence, CharSequence> header : headers) {
      CharSequence name = header.getKey();
      impersonates |= FrontProxyHeaders.startsWith(name, Impersonation.PREFIX);
      if (FrontProxyHeaders.isListed(name, cluster)) {
        forged = forged == null ? new ArrayList<>() : forged;
        forged.add(name);
      }
    }
    if (forged != null) {
      forged.forEach(headers::remove);
    }
    return impersonates ? Impersonation.read(headers) : null;
  }

  private static Http2Headers bearing(CharSequence token) {
    return new DefaultHttp2Headers(false, 2).add(HttpHeaderNames.AUTHORIZATION, token);
  }

  /** The token may well be good, so it takes turns of its own among its address's. */
  private Caller unreviewed(Session session, String hash) {
    trouble.unanswered();
    return new Caller(
        User.unverified(session.address),
        Sha256.abbreviate(hash),
        false,
        Presentation.CALLER,
        EmptyHttp2Headers.INSTANCE);
  }

  private static Caller unverified(Session session) {
    return unknown(User.unverified(session.address), session);
  }

  /** The address stands for the credential, which a client could otherwise vary at will. */
  private static Caller unknown(User user, Session session) {
    return new Caller(
        user, session.address, false, Presentation.CALLER, EmptyHttp2Headers.INSTANCE);
  }
}
