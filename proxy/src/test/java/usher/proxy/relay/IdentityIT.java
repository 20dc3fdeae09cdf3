package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.files.credentials.CertificateAuthority.subject;

import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertificateAuthority.Purpose;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess;
import usher.lab.ControlPlane;
import usher.proxy.identity.CallerTrust;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.Tls;
import usher.testing.SharedCluster;

/**
 * Through usher a caller is whom it would be directly. usher itself runs as the cluster's admin.
 */
@ParameterizedClass(name = "{0}, front proxy: {1}")
@CsvSource({"HTTP1,true", "HTTP1,false", "HTTP2,true", "HTTP2,false"})
class IdentityIT {
  private static final String WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  private static final String REVIEW =
      "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}";
  private static final String SECRETS = "/api/v1/namespaces/kube-system/secrets";
  private static final String RBAC = "/apis/rbac.authorization.k8s.io/v1";

  private static ControlPlane plane;
  private static CertificateAuthority authority;

  @Parameter(0)
  Peer.Version version;

  @Parameter(1)
  boolean frontProxy;

  private final Rig rig = new Rig();

  @BeforeAll
  static void grant() {
    plane = SharedCluster.get();
    authority = plane.pki().authority();
    grant(
        "deputy",
        """
        - {apiGroups: [""], resources: [users], resourceNames: [carol], verbs: [impersonate]}
        - {apiGroups: [""], resources: [groups], resourceNames: [readers], verbs: [impersonate]}
        - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [robot], verbs: [impersonate]}
        - apiGroups: [authentication.k8s.io]
          resources: [uids, userextras/example.com/team]
          resourceNames: ["7", red, blue]
          verbs: [impersonate]
        """);
    grant(
        "least-usher",
        """
        - {apiGroups: [""], resources: [users, groups, serviceaccounts], verbs: [impersonate]}
        - apiGroups: [authentication.k8s.io]
          resources: [uids, userextras/authentication.kubernetes.io/credential-id]
          verbs: [impersonate]
        - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
        """);
  }

  @BeforeEach
  void start() {
    rig.real(plane, frontProxy).start();
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void aTokenIsItsUserAndIsReviewedOnce() {
    assertThat(sameAsDirect(null, bearer("alice")).path("username").asString()).isEqualTo("alice");
    assertThat(rig.gate.lastArrival.user().groups()).contains("tenants", "system:authenticated");
    String credential = rig.gate.lastArrival.credential();
    sameAsDirect(null, bearer("alice"));
    assertThat(rig.relay.stats().tokenReviews()).isEqualTo(1);

    sameAsDirect(null, bearer("bob"));
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("bob");
    assertThat(rig.gate.lastArrival.credential()).isNotEqualTo(credential);
  }

  @Test
  void aBadTokenIsQueuedByAddressAndRefusedByTheServer() {
    for (int i = 0; i < 2; i++) {
      Call call = rig.connect(version).get(SECRETS, "authorization", "Bearer wrong");
      assertThat(call.status()).isEqualTo(401);
      assertThat(call.header("audit-id")).isNotNull();
      assertThat(call.header("x-usher-flow-schema")).isNull();
    }
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("usher:unverified:127.0.0.1");
    assertThat(rig.relay.stats().tokenReviews()).isEqualTo(1);
  }

  @Test
  void noCredentialsAreAnonymous() {
    for (String value : List.of("", "Bearer", "Basic YTpi", "Bearer  two-spaces")) {
      Call call = rig.connect(version).get(SECRETS, "authorization", value);
      assertThat(call.json().path("message").asString()).contains("User \"system:anonymous\"");
    }
    assertThat(rig.connect(version).get("/version").status()).isEqualTo(200);
    assertThat(rig.gate.arrivals).allMatch(each -> each.user().name().equals("system:anonymous"));
  }

  @Test
  void aCertificateIsItsSubjectWhateverTokenComesWithIt() {
    X500NameBuilder name = new X500NameBuilder();
    name.addRDN(BCStyle.CN, "overruled").addRDN(BCStyle.CN, new DERUTF8String("Zoë, the 2nd"));
    name.addMultiValuedRDN(
        new ASN1ObjectIdentifier[] {BCStyle.O, BCStyle.O}, new String[] {"b,c", "a"});
    name.addRDN(new ASN1ObjectIdentifier("1.3.6.1.4.1.57683.2"), "uid-9");
    CertifiedKey zoe = authority.issue(name.build(), Purpose.CLIENT);

    JsonNode user = sameAsDirect(zoe, bearer("admin"));

    assertThat(user.path("username").asString()).isEqualTo("Zoë, the 2nd");
    assertThat(user.path("uid").asString()).isEqualTo("uid-9");
    assertThat(user.path("extra").toString()).contains("X509SHA256=");
    assertThat(rig.gate.lastArrival.user().groups())
        .containsOnly("a", "b,c", "system:authenticated");
    assertThat(rig.connect(version, zoe).get(SECRETS, bearer("admin")).status()).isEqualTo(403);
  }

  @Test
  void unusualSubjectsGetNoMoreGroupsThanDirectly() {
    sameAsDirect(authority.issueClient("system:serviceaccount:kube-system:robot"));
    String[] many =
        IntStream.range(0, 500).mapToObj(i -> "group-number-" + i).toArray(String[]::new);
    assertThat(sameAsDirect(authority.issueClient("joiner", many)).path("groups")).hasSize(501);
  }

  @Test
  void aChainThroughAnIntermediateVerifies() {
    CertifiedKey middle = authority.issue(subject("middle"), Purpose.AUTHORITY);
    CertifiedKey leaf = new CertificateAuthority(middle).issueClient("dave");
    sameAsDirect(new CertifiedKey(leaf.key(), List.of(leaf.leaf(), middle.leaf())));
    assertThat(who(rig.connect(version, leaf)).status()).isEqualTo(401);
  }

  @Test
  void aCertificateThatDoesNotVerifyCountsForNothing() {
    Instant now = Instant.now();
    var master = subject("eve", "system:masters");
    CertifiedKey notAuthority = authority.issueClient("plain");
    CertifiedKey signedByLeaf =
        new CertificateAuthority(notAuthority).issue(master, Purpose.CLIENT);
    List<CertifiedKey> bad =
        List.of(
            CertificateAuthority.create("ca").issue(master, Purpose.CLIENT),
            authority.issue(master, Purpose.CLIENT, now.minusSeconds(99), now.minusSeconds(9)),
            authority.issue(master, Purpose.CLIENT, now.plusSeconds(999), now.plusSeconds(9999)),
            authority.issue(master, Purpose.server(List.of("localhost"))),
            new CertifiedKey(signedByLeaf.key(), List.of(signedByLeaf.leaf(), notAuthority.leaf())),
            plane.pki().load("front-proxy"),
            authority.issueClient("", "system:masters"),
            authority.issueClient(" "),
            authority.issueClient("admin "),
            authority.issueClient("eve", " system:masters"),
            authority.issueClient("eve\r\nX-Remote-Group: system:masters"));
    for (CertifiedKey certificate : bad) {
      Peer client = rig.connect(version, certificate);
      Call refused = client.get(SECRETS, "x-remote-user", "admin");
      assertThat(refused.status()).as(certificate.toString()).isEqualTo(401);
      assertThat(refused.json().path("reason").asString()).isEqualTo("Unauthorized");
      assertThat(refused.header("audit-id")).isNull();
      assertThat(userOf(who(client, bearer("bob"))).path("username").asString()).isEqualTo("bob");
    }
  }

  @Test
  void frontProxyHeadersFromAClientChangeNothing() {
    String[] forged = {
      "X-Remote-User", "admin", "x-remote-group", "system:masters",
      "X-REMOTE-UID", "1", "X-Remote-Extra-a", "b"
    };
    CertifiedKey dave = authority.issueClient("dave");
    assertThat(sameAsDirect(dave, forged).path("username").asString()).isEqualTo("dave");
    assertThat(rig.connect(version).get(SECRETS, forged).status()).isEqualTo(403);
  }

  @Test
  void aConnectionHeaderCannotRemoveUshersOwnHeaders() {
    Peer client = rig.connect(Peer.Version.HTTP1, authority.issueClient("dave"));
    Call call = who(client, "Connection", "Impersonate-User, Impersonate-Group, X-Remote-User");
    assertThat(userOf(call).path("username").asString()).isEqualTo("dave");
  }

  @Test
  void impersonationIsAllowedExactlyAsItIsDirectly() {
    CertifiedKey deputy = authority.issueClient("deputy");
    JsonNode carol =
        sameAsDirect(
            deputy,
            "Impersonate-User",
            "carol",
            "Impersonate-Group",
            "readers",
            "Impersonate-Uid",
            "7",
            "Impersonate-Extra-Example.com%2Fteam",
            "red",
            "Impersonate-Extra-example.com%2fteam",
            "blue");
    assertThat(carol.path("extra").path("example.com/team")).hasSize(2);
    sameAsDirect(deputy, "Impersonate-User", "system:serviceaccount:apps:robot");
    sameAsDirect(deputy, "Impersonate-User", "");

    List<List<String>> refused =
        List.of(
            List.of("Impersonate-User", "admin"),
            List.of("Impersonate-User", "admin", "Impersonate-User", "carol"),
            List.of("Impersonate-User", "system:serviceaccount:apps:other"),
            List.of("Impersonate-User", "carol", "Impersonate-Group", "system:masters"),
            List.of("Impersonate-User", "carol", "Impersonate-Uid", "8"),
            List.of("Impersonate-User", "carol", "Impersonate-Extra-scopes", "red"),
            List.of("Impersonate-Group", "system:masters"),
            List.of("Impersonate-User", "", "Impersonate-Group", "system:masters"));
    Peer client = rig.connect(version, deputy);
    try (Peer direct = direct(deputy)) {
      for (List<String> claim : refused) {
        Call expected = direct.get(SECRETS, claim.toArray(String[]::new));
        Call actual = client.get(SECRETS, claim.toArray(String[]::new));
        assertThat(actual.status())
            .as(claim.toString())
            .isEqualTo(expected.status())
            .isIn(403, 500);
        if (expected.status() == 403) {
          assertThat(actual.json().path("message")).isEqualTo(expected.json().path("message"));
        }
      }
    }
    assertThat(client.get(SECRETS, "Impersonate-User", " ").status()).isIn(400, 403);
    assertThat(rig.gate.arrivals)
        .noneMatch(each -> each.user().groups().contains("system:masters"));
  }

  @Test
  void aRequestIsQueuedAsWhomItImpersonatesOnceThatIsKnownToBeAllowed() {
    List<String> asCarol = List.of("Impersonate-User", "carol");
    List<String> withToken = new ArrayList<>(asCarol);
    withToken.addAll(List.of(bearer("alice")));
    Peer byCertificate = rig.connect(version, authority.issueClient("deputy"));
    Peer byToken = rig.connect(version);

    who(byToken, withToken.toArray(String[]::new)).bytes();
    assertThat(rig.gate.lastArrival.user().name()).isIn("alice", "carol");
    Rig.until(() -> queuedAs(byToken, withToken).equals("carol"));
    Rig.until(() -> queuedAs(byCertificate, asCarol).equals("carol"));
  }

  @Test
  void ushersOwnCertificateIsNotImpersonated() {
    CertifiedKey powerless = authority.issueClient("powerless");
    rig.credentials =
        new ClusterAccess.Credentials(List.of(authority.certificate()), powerless, null, null);
    assertThat(sameAsDirect(powerless).path("username").asString()).isEqualTo("powerless");
    Peer client = rig.connect(version, powerless);
    assertThat(client.get(SECRETS, "Impersonate-User", "admin").status()).isEqualTo(403);
  }

  @Test
  void usherMayHoldATokenInsteadOfACertificate() {
    String token = "Bearer " + plane.pki().token("admin");
    rig.credentials =
        new ClusterAccess.Credentials(List.of(authority.certificate()), null, token, null);
    sameAsDirect(authority.issueClient("dave"), bearer("bob"));
    assertThat(rig.connect(version).get(SECRETS).status()).isEqualTo(403);
  }

  @Test
  void theDocumentedRightsAreEnough() {
    CertifiedKey own = authority.issueClient(frontProxy ? "no-rights" : "least-usher");
    rig.credentials =
        new ClusterAccess.Credentials(List.of(authority.certificate()), own, null, null);
    sameAsDirect(null, bearer("alice"));
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("alice");
    sameAsDirect(authority.issueClient("dave", "readers"));
    sameAsDirect(authority.issueClient("system:serviceaccount:apps:robot"));
    sameAsDirect(
        authority.issueClient("deputy"), "Impersonate-User", "carol", "Impersonate-Uid", "7");
  }

  @Test
  void expiryAndALostAuthorityEndOpenAndResumedConnections() {
    Instant now = Instant.now();
    CertifiedKey brief =
        authority.issue(subject("dave"), Purpose.CLIENT, now.minusSeconds(60), now.plusSeconds(45));
    SSLContext sessions = Tls.context(authority.certificate(), brief);
    Peer open = rig.connect(version, sessions);
    assertThat(userOf(who(open)).path("username").asString()).isEqualTo("dave");
    assertThat(userOf(who(rig.connect(version, sessions))).path("username").asString())
        .isEqualTo("dave");

    CallerTrust before = rig.authentication;
    rig.authentication = Rig.trusting(CertificateAuthority.create("next").certificate());
    assertThat(who(open).status()).isEqualTo(401);
    assertThat(who(rig.connect(version, sessions)).status()).isEqualTo(401);

    rig.authentication = before;
    assertThat(who(open).status()).isEqualTo(201);
    rig.skip(Duration.ofSeconds(50));
    assertThat(who(open).status()).isEqualTo(401);
    assertThat(who(rig.connect(version, sessions)).status()).isEqualTo(401);
  }

  @Test
  void withNoClientAuthorityKnownACertificateIsAskedToRetry() {
    CallerTrust known = rig.authentication;
    rig.authentication = CallerTrust.UNKNOWN;
    Peer client = rig.connect(version, authority.issueClient("dave"));
    Call call = who(client);
    assertThat(call.status()).isEqualTo(429);
    assertThat(call.header("retry-after")).isEqualTo("1");
    assertThat(call.text()).contains("no-client-ca");
    assertThat(userOf(who(client, bearer("bob"))).path("username").asString()).isEqualTo("bob");
    rig.authentication = known;
    assertThat(userOf(who(client)).path("username").asString()).isEqualTo("dave");
  }

  private String queuedAs(Peer client, List<String> headers) {
    assertThat(userOf(who(client, headers.toArray(String[]::new))).path("username").asString())
        .isEqualTo("carol");
    return rig.gate.lastArrival.user().name();
  }

  private JsonNode sameAsDirect(CertifiedKey certificate, String... headers) {
    try (Peer direct = direct(certificate)) {
      JsonNode expected = userOf(who(direct, headers));
      assertThat(userOf(who(rig.connect(version, certificate), headers))).isEqualTo(expected);
      return expected;
    }
  }

  private Peer direct(CertifiedKey certificate) {
    InetSocketAddress server = new InetSocketAddress(plane.url().getHost(), plane.url().getPort());
    return Tls.connect(server, Tls.context(authority.certificate(), certificate), version);
  }

  private static Call who(Peer client, String... headers) {
    return client.request("POST", WHO, REVIEW, headers);
  }

  private static JsonNode userOf(Call review) {
    assertThat(review.status())
        .as(new String(review.bytes(), StandardCharsets.UTF_8))
        .isEqualTo(201);
    return review.json().path("status").path("userInfo");
  }

  private static String[] bearer(String user) {
    return new String[] {"authorization", "Bearer " + plane.pki().token(user)};
  }

  private static void grant(String user, String rules) {
    String head = "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: " + user + "}\n";
    plane
        .admin()
        .apply(RBAC + "/clusterroles/" + user, head + "kind: ClusterRole\nrules:\n" + rules);
    plane
        .admin()
        .apply(
            RBAC + "/clusterrolebindings/" + user,
            head
                + """
                kind: ClusterRoleBinding
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}
                subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %s}]
                """
                    .formatted(user, user));
    String access =
        """
        {apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: %s,
         resourceAttributes: {verb: impersonate, resource: users, name: carol}}}
        """
            .formatted(user);
    Rig.until(
        () ->
            plane
                .admin()
                .create("/apis/authorization.k8s.io/v1/subjectaccessreviews", access)
                .path("status")
                .path("allowed")
                .asBoolean());
  }
}
