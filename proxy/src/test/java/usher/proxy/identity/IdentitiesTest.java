package usher.proxy.identity;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import usher.core.time.FakeClock;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.proxy.relay.rig.Rig;

/** When reviews are made and what their answers lead to, with a reviewer that the test plays. */
class IdentitiesTest implements Reviewer {
  private static final String ALLOWED = "{\"status\":{\"allowed\":true}}";
  private static final CertifiedKey DAVE = Rig.AUTHORITY.issueClient("dave");

  private record Asked(String what, CompletableFuture<Answer> answer) {}

  private final ArrayDeque<Asked> asked = new ArrayDeque<>();
  private final FakeClock clock = new FakeClock();
  private final ReviewTrouble trouble = new ReviewTrouble(clock);
  private CallerTrust cluster = Rig.trusting(Rig.AUTHORITY.certificate());
  private Identities identities = identities(null);

  @Test
  void aTokenIsReviewedOnceAtATimeAndRefreshedInTheBackground() {
    var first = byToken("a", "t");
    var second = byToken("b", "t");
    assertThat(first).isNotDone();
    assertThat(asked).hasSize(1);
    answer(201, user("alice"));
    assertThat(List.of(name(first), name(second))).containsOnly("alice");

    pass(Duration.ofMinutes(2));
    assertThat(name(byToken("a", "t"))).isEqualTo("alice");
    assertThat(asked).isEmpty();

    pass(Duration.ofMinutes(3));
    assertThat(List.of(name(byToken("a", "t")), name(byToken("a", "t")))).containsOnly("alice");
    answer(201, user("renamed"));
    assertThat(asked).isEmpty();
    assertThat(name(byToken("a", "t"))).isEqualTo("renamed");
  }

  @Test
  void onlyA401DropsAnIdentityAndItSparesReviewsForTenSeconds() {
    byToken("a", "t");
    answer(201, user("alice"));
    for (int status : List.of(0, 201, 403, 429, 500, 401)) {
      pass(Duration.ofMinutes(5));
      assertThat(name(byToken("a", "t"))).isEqualTo("alice");
      answer(status, "not JSON");
    }
    pass(Duration.ofMillis(9999));
    assertThat(name(byToken("a", "t"))).isEqualTo("usher:unverified:a");
    assertThat(asked).isEmpty();
    pass(Duration.ofMillis(1));
    assertThat(byToken("a", "t")).isNotDone();
  }

  @Test
  void aFloodOfTokensDelaysNeitherOtherAddressesNorItsOwnLeases() {
    var flood = IntStream.range(0, 40_000).mapToObj(i -> byToken("flood", "f" + i)).toList();
    assertThat(asked).hasSize(ReviewQueue.MAX_RUNNING_PER_LINE);
    assertThat(name(flood.get(39_999))).as("past the bound").isEqualTo("usher:unverified:flood");

    byToken("quiet", "q");
    assertThat(asked.getLast().what()).isEqualTo("Bearer q");
    identities.identify(
        new Session("flood", List.of()), headers("authorization", "Bearer f20000"), true);
    assertThat(asked.getLast().what()).isEqualTo("Bearer f20000");

    IntStream.range(0, 100).forEach(i -> byToken("address" + i, "g" + i));
    assertThat(asked).hasSize(ReviewQueue.MAX_RUNNING);
    while (!asked.isEmpty()) {
      answer(401, "");
    }
    assertThat(flood).allMatch(CompletableFuture::isDone);
  }

  @Test
  void anImpersonationIsReviewedValueByValueAndTrustedForTenSeconds() {
    var verdict = asCarol();
    assertThat(asked.element().what())
        .contains("\"user\":\"dave\"", "\"name\":\"carol\"", "X509SHA256");
    answer(201, ALLOWED);
    assertThat(verdict).isNotDone();
    answer(201, ALLOWED);
    assertThat(name(verdict)).isEqualTo("carol");

    pass(Duration.ofMillis(9999));
    assertThat(name(asCarol())).isEqualTo("carol");
    pass(Duration.ofMillis(1));
    verdict = asCarol();
    answer(201, "{\"status\":{\"allowed\":false}}");
    assertThat(((Verdict.Denied) verdict.join()).status()).isEqualTo(403);
    assertThat(asked).isEmpty();
  }

  @Test
  void anUnansweredImpersonationFailsClosed() {
    for (int status : List.of(0, 201, 403, 500)) {
      var verdict = asCarol();
      answer(status, status == 201 ? "not JSON" : ALLOWED);
      assertThat(verdict.getNow(null)).isInstanceOf(Verdict.Postponed.class);
    }
  }

  @Test
  void theClustersOwnHeaderNamesAreStrippedAndUsed() {
    CertificateAuthority proxies = CertificateAuthority.create("proxies");
    CertifiedKey proxy = proxies.issueClient("proxy");
    ClusterAuthentication published =
        new ClusterAuthentication(
            List.of(), List.of("Who", "Also-Who"), List.of(), List.of("Team"), List.of("More-"));
    cluster = proven(proxy, published);
    identities = identities(proxy);
    Http2Headers headers =
        headers(
            "who",
            "admin",
            "also-who",
            "admin",
            "team",
            "x",
            "more-a",
            "b",
            "x-remote-user",
            "admin",
            "whom",
            "kept");

    var caller =
        (Verdict.Caller) identities.identify(new Session("a", DAVE.chain()), headers, false).join();

    assertThat(headers.names()).containsExactly("whom");
    assertThat(caller.headers().get("who")).hasToString("dave");
    assertThat(caller.headers().contains("more-authentication.kubernetes.io%2fcredential-id"))
        .isTrue();
  }

  @Test
  void aFrontProxyCertificateIsUsedOnlyOnceThatVeryOneIsProven() {
    CertifiedKey proxy = Rig.AUTHORITY.issueClient("proxy");
    identities = identities(proxy);
    Session session = new Session("a", DAVE.chain());
    assertThat(identities.identify(session, headers(), false).join())
        .isInstanceOf(Verdict.Postponed.class);

    cluster = proven(Rig.AUTHORITY.issueClient("proxy"), null);
    assertThat(identities.identify(session, headers(), false).join())
        .isInstanceOf(Verdict.Postponed.class);

    cluster = proven(proxy, null);
    assertThat(name(identities.identify(session, headers(), false))).isEqualTo("dave");
  }

  @Test
  void whileTheClustersHeaderNamesAreUnknownNoUnusualHeaderReachesIt() {
    CertifiedKey proxy = Rig.AUTHORITY.issueClient("proxy");
    identities = identities(proxy);
    cluster = proven(proxy, null);
    Http2Headers headers = headers("x-team", "system:masters", "accept", "*/*").path("/api");

    identities.identify(new Session("a", DAVE.chain()), headers, false).join();

    assertThat(headers.names()).map(CharSequence::toString).containsOnly("accept", ":path");
  }

  @Test
  void aTokenWaitsHalfASecondForItsReviewAndIsKnownOnceThatComes() {
    var first = byToken("a", "t");
    var other = byToken("a", "u");
    pass(Duration.ofMillis(499));
    assertThat(first).isNotDone();
    assertThat(trouble.warnings()).isEmpty();

    pass(Duration.ofMillis(1));
    assertThat(List.of(name(first), name(byToken("a", "t")))).containsOnly("usher:unverified:a");
    assertThat(((Verdict.Caller) first.join()).credential())
        .isNotEqualTo(((Verdict.Caller) other.join()).credential());
    assertThat(trouble.warnings()).singleElement().asString().contains("webhook", "cannot match");

    answer(201, user("alice"));
    assertThat(name(byToken("a", "t"))).isEqualTo("alice");
    pass(Duration.ofSeconds(30));
    assertThat(trouble.warnings()).isEmpty();
  }

  @Test
  void aCertificateIsNoBetterThanItsAuthority() {
    Instant past = Instant.now().minusSeconds(60);
    var name = CertificateAuthority.subject("old");
    var purpose = CertificateAuthority.Purpose.AUTHORITY;
    for (CertifiedKey signer :
        List.of(
            Rig.AUTHORITY.issue(name, purpose, past.minusSeconds(60), past), DAVE, Rig.SERVING)) {
      cluster = Rig.trusting(signer.leaf());
      Session session =
          new Session("a", new CertificateAuthority(signer).issueClient("eve").chain());
      assertThat(identities.identify(session, headers(), false).join())
          .isEqualTo(CertificateCallers.UNTRUSTED);
    }
  }

  @Override
  public CompletableFuture<Answer> postAsCaller(
      Presentation presentation, Http2Headers headers, String target, String json) {
    return postAsUsher(target, headers.get("authorization").toString());
  }

  @Override
  public CompletableFuture<Answer> postAsUsher(String target, String json) {
    asked.add(new Asked(json, new CompletableFuture<>()));
    return asked.getLast().answer();
  }

  private Identities identities(CertifiedKey frontProxy) {
    var trust =
        new Identities.Trust(
            () -> cluster, () -> Rig.OWN, frontProxy == null ? null : () -> frontProxy);
    return new Identities(trust, this, trouble, clock, InstantSource.system());
  }

  private static CallerTrust proven(CertifiedKey proxy, ClusterAuthentication published) {
    var names = new UserHeaders("who", "x-remote-uid", "team", "more-");
    return new CallerTrust(
        List.of(Rig.AUTHORITY.certificate()),
        published,
        new CallerTrust.FrontProxy(proxy.leaf(), names),
        "");
  }

  private CompletableFuture<Verdict> byToken(String address, String token) {
    return identities.identify(
        new Session(address, List.of()), headers("authorization", "Bearer " + token), false);
  }

  private CompletableFuture<Verdict> asCarol() {
    Http2Headers claim = headers("impersonate-user", "carol", "impersonate-group", "readers");
    return identities.identify(new Session("a", DAVE.chain()), claim, false);
  }

  /** Status 0 stands for no answer. */
  private void answer(int status, String body) {
    if (status == 0) {
      asked.remove().answer().completeExceptionally(new IOException("timed out"));
    } else {
      asked.remove().answer().complete(new Answer(status, body));
    }
  }

  private void pass(Duration time) {
    clock.advance(time);
  }

  private static String user(String name) {
    return "{\"status\":{\"userInfo\":{\"username\":\"" + name + "\"}}}";
  }

  private static String name(CompletableFuture<Verdict> verdict) {
    return ((Verdict.Caller) verdict.getNow(null)).user().name();
  }

  private static Http2Headers headers(String... flat) {
    Http2Headers headers = new DefaultHttp2Headers();
    for (int i = 0; i < flat.length; i += 2) {
      headers.add(flat[i], flat[i + 1]);
    }
    return headers;
  }
}
