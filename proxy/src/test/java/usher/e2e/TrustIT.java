package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static usher.files.credentials.CertificateAuthority.subject;
import static usher.proxy.relay.rig.Rig.eventually;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.NameConstraints;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;
import usher.cli.InProcess;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertificateAuthority.Purpose;
import usher.files.credentials.Certificates;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.lab.Pki;
import usher.lab.Ports;
import usher.lab.UsherProcess;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.testing.Keys;
import usher.testing.Kubectl;
import usher.testing.Planes;
import usher.testing.Who;

/**
 * A cluster whose trust is unlike the lab's usual one: other CAs sign its clients than sign it, it
 * has its own name for the group header, and its certificates are of kinds that only Go is known to
 * take.
 */
class TrustIT {
  private static final String PUBLISHED =
      "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
  private static final CertificateAuthority CLIENTS = CertificateAuthority.create("clients");
  private static final CertificateAuthority SECOND = CertificateAuthority.create("second");
  private static final CertificateAuthority CONSTRAINED = constrainedRoot();
  private static final CertifiedKey DAVE = CLIENTS.issueClient("dave", "readers");
  private static final String BY_CERTIFICATE = "client-certificate: own.crt, client-key: own.key";
  private static final String NO_RIGHTS = "client-certificate: dave.crt, client-key: dave.key";
  private static final List<String> SERVED =
      List.of(
          "ed25519.test",
          "p521.test",
          "under_score.test",
          "dotless",
          "any.wild.test",
          "usage.test");

  private static ControlPlane plane;

  @TempDir Path folder;

  @BeforeAll
  static void startServer() throws Exception {
    Stream<String> flags =
        Stream.concat(
            Stream.of("--client-ca-file=clients.crt", "--requestheader-group-headers=X-Team"),
            SERVED.stream().map(name -> "--tls-sni-cert-key=" + name + ".crt," + name + ".key"));
    plane = Planes.prepare(flags.toArray(String[]::new));
    trust(CLIENTS, SECOND, CONSTRAINED);
    Pki pki = plane.pki();
    pki.save(
        "own", Keys.rekeyed(CLIENTS.issueClient("usher", "system:masters"), "Ed25519", CLIENTS));
    pki.save("dave", DAVE);
    CertificateAuthority ca = pki.authority();
    pki.save(
        "ed25519.test", Keys.rekeyed(ca.issueServer("a", List.of("ed25519.test")), "Ed25519", ca));
    pki.save("p521.test", Keys.rekeyed(ca.issueServer("b", List.of("p521.test")), "secp521r1", ca));
    pki.save("under_score.test", ca.issueServer("c", List.of("under_score.test")));
    pki.save("dotless", ca.issueServer("d", List.of("dotless")));
    pki.save("any.wild.test", ca.issueServer("e", List.of("*.wild.test")));
    pki.save(
        "usage.test",
        Keys.rekeyed(
            ca.issue(
                subject("f"), both(onlyEncipherment(), named(GeneralName.dNSName, "usage.test"))),
            "RSA",
            ca));
    plane.startServer();
  }

  @AfterAll
  static void stopServer() {
    plane.close();
  }

  @Test
  void aCaThatWasOnlyWrittenIntoTheConfigMapCountsForNothing() {
    List<CertificateAuthority> forged =
        List.of(
            CertificateAuthority.create("intruder"),
            CertificateAuthority.create("clients"),
            plane.pki().authority());
    publish(forged);
    try (UsherProcess usher = usher(BY_CERTIFICATE, "ca.crt", "")) {
      assertSameAsDirect(usher, DAVE, 201);
      for (CertificateAuthority authority : forged) {
        assertSameAsDirect(usher, authority.issueClient("eve", "system:masters"), 401);
      }
    }
  }

  @Test
  void aCaCountsForAsLongAsTheServerHoldsIt() {
    CertifiedKey erin = SECOND.issueClient("erin");
    try (UsherProcess usher = usher(BY_CERTIFICATE, bundle(SECOND), "")) {
      assertSameAsDirect(usher, erin, 201);

      trust(CLIENTS, CONSTRAINED);
      eventually().untilAsserted(() -> assertSameAsDirect(usher, erin, 401));
      assertThat(plane.admin().get(PUBLISHED).at("/data/client-ca-file").asString())
          .contains(Pem.encode(List.of(SECOND.certificate())));
      assertSameAsDirect(usher, DAVE, 201);

      trust(CLIENTS, SECOND, CONSTRAINED);
      eventually().untilAsserted(() -> assertSameAsDirect(usher, erin, 201));
    }
  }

  @Test
  void whereNoCaQualifiesACertificateIsRefusedWithAdviceAndATokenBesideItServes() {
    try (UsherProcess usher = usher("token: " + plane.pki().token("admin"), "ca.crt", "");
        Peer client = Who.connect(plane, usher.url(), DAVE)) {
      Call refused = Who.ask(client);

      assertThat(refused.status()).isEqualTo(429);
      assertThat(refused.text()).contains("set listen.clientCA");
      assertThat(usher.process().log()).content().contains("CN=clients", "set listen.clientCA");
      assertThat(Who.at(plane, usher.url(), DAVE, Who.bearer(plane, "bob")).user())
          .isEqualTo("bob");
    }
  }

  @Test
  void theServersOwnGroupHeaderIsUsed() {
    try (UsherProcess usher = usher(BY_CERTIFICATE, "ca.crt", frontProxy("front-proxy"))) {
      assertThat(Who.at(plane, usher.url(), DAVE, "x-team", "system:masters"))
          .isEqualTo(Who.at(plane, plane.url(), DAVE));
    }
  }

  @ParameterizedTest
  @CsvSource({"own, the ordinary user usher", "front-proxy, reads no groups from"})
  void aFrontProxyThatWouldChangeTheCallerIsNotUsedWhateverTheSettings(
      String certificate, String advice) throws Exception {
    String clientCa =
        ", tls: {cert: '%s', key: '%s'}, clientCA: '%s'"
            .formatted(file("server.crt"), file("server.key"), file("clients.crt"));
    Path config =
        Files.writeString(
            folder.resolve("usher.yaml"),
            """
        listen: {address: "127.0.0.1:%d"%s}
        admin: {address: "127.0.0.1:0"}
        stateDir: state
        upstream: {kubeconfig: '%s'}
        %s
        """
                .formatted(
                    Ports.free(),
                    clientCa,
                    kubeconfig(NO_RIGHTS, "ca.crt", ""),
                    frontProxy(certificate)));
    try (Child usher =
        Child.start(
            "usher", Jar.usher("serve", "--config", config.toString()), folder.resolve("log"))) {
      eventually().until(() -> Files.readString(usher.log()).contains("Ready on"));
      URI url =
          URI.create(Files.readString(usher.log()).replaceFirst("(?s).*Ready on (\\S+),.*", "$1"));
      try (Peer client = Who.connect(plane, url, DAVE)) {
        assertThat(Who.ask(client).text()).contains("no-client-ca", advice);
      }
    }
    assertThat(check("--config=" + config)).contains(advice);
  }

  @Test
  void oddCertificatesAreTakenExactlyWhenTheServerTakesThem() throws Exception {
    CertifiedKey middle = CLIENTS.issue(subject("middle"), both(Purpose.AUTHORITY, constraints()));
    CertifiedKey below = new CertificateAuthority(middle).issueClient("alice");
    List<CertifiedKey> taken =
        List.of(
            Keys.rekeyed(DAVE, "Ed25519", CLIENTS),
            Keys.rekeyed(DAVE, "secp521r1", CLIENTS),
            Keys.rekeyed(CLIENTS.issue(subject("dave"), onlyEncipherment()), "RSA", CLIENTS),
            CLIENTS.issue(subject("dave"), onlyEncipherment()),
            CLIENTS.issue(subject("dave"), bare -> {}),
            CLIENTS.issue(subject("dave"), Purpose.AUTHORITY),
            new CertifiedKey(
                below.key(), List.of(below.leaf(), CLIENTS.certificate(), middle.leaf())),
            CONSTRAINED.issueClient("alice"),
            constrained(GeneralName.dNSName, "a.Example.com"),
            constrained(GeneralName.iPAddress, "10.1.2.3"),
            constrained(GeneralName.rfc822Name, "dave@example.com"),
            constrained(GeneralName.uniformResourceIdentifier, "spiffe://a.example.com/dave"));
    List<CertifiedKey> refused =
        List.of(
            constrained(GeneralName.dNSName, "notexample.com"),
            constrained(GeneralName.dNSName, "a.secret.example.com"),
            constrained(GeneralName.iPAddress, "11.1.2.3"),
            constrained(GeneralName.iPAddress, "::1"),
            constrained(GeneralName.rfc822Name, "dave@example.org"),
            constrained(GeneralName.uniformResourceIdentifier, "spiffe://example.org/dave"),
            constrained(GeneralName.uniformResourceIdentifier, "spiffe://10.1.2.3/dave"),
            CLIENTS.issue(
                subject("dave"),
                odd ->
                    odd.addExtension(new ASN1ObjectIdentifier("1.2.3.4"), true, DERNull.INSTANCE)));

    try (UsherProcess usher = usher(BY_CERTIFICATE, bundle(CONSTRAINED), "")) {
      assertAll(
          Stream.concat(
              taken.stream().map(key -> (Executable) () -> assertSameAsDirect(usher, key, 201)),
              refused.stream().map(key -> () -> assertSameAsDirect(usher, key, 401))));

      plane
          .pki()
          .save(
              "large",
              CLIENTS.issueClient(
                  "dave",
                  IntStream.range(0, 1600).mapToObj(i -> "a-group-" + i).toArray(String[]::new)));
      Path underscored = plane.pki().certificateKubeconfig(usher.url(), "large");
      Files.writeString(
          underscored,
          Files.readString(underscored)
              .replace(
                  "certificate-authority: ca.crt",
                  "insecure-skip-tls-verify: true, tls-server-name: an_usher"));
      assertThat(new Kubectl(underscored).ok("auth", "whoami")).contains("dave", "a-group-1599");
    }
  }

  @Test
  void oddServersAreReachedExactlyWhenKubectlReachesThem() {
    assertAll(
        Stream.concat(SERVED.stream(), Stream.of("unnamed.test", "two.deep.wild.test"))
            .map(
                name ->
                    () -> {
                      Path kubeconfig =
                          kubeconfig(BY_CERTIFICATE, "ca.crt", ", tls-server-name: " + name);

                      assertThat(
                              List.of(
                                  new Kubectl(kubeconfig)
                                      .run("auth", "whoami")
                                      .out()
                                      .contains("usher"),
                                  check("--kubeconfig=" + kubeconfig)
                                      .contains("knows usher as usher")))
                          .as(name)
                          .containsOnly(SERVED.contains(name));
                    }));
  }

  private String check(String flag) {
    return InProcess.usher(Map.of("XDG_STATE_HOME", folder.toString()), "check", flag);
  }

  private static void assertSameAsDirect(UsherProcess usher, CertifiedKey key, int status) {
    String what =
        Certificates.hosts(key.leaf())
            + " "
            + key.key().getAlgorithm()
            + " from "
            + key.leaf().getIssuerX500Principal();
    Who direct = Who.at(plane, plane.url(), key);
    assertThat(direct.status()).as("directly: %s", what).isEqualTo(status);
    assertThat(Who.at(plane, usher.url(), key)).as(what).isEqualTo(direct);
  }

  private static UsherProcess usher(String user, String bundle, String more) {
    return new UsherProcess(
        plane,
        Jar.command(),
        "upstream: {kubeconfig: '" + kubeconfig(user, bundle, "") + "'}\n" + more);
  }

  private static Path kubeconfig(String user, String bundle, String cluster) {
    return plane
        .workspace()
        .write(
            UUID.randomUUID() + ".kubeconfig",
            """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: c}}]
        clusters: [{name: c, cluster: {server: "%s", certificate-authority: %s%s}}]
        users: [{name: c, user: {%s}}]
        """
                .formatted(plane.url(), bundle, cluster, user));
  }

  private static String frontProxy(String name) {
    return "identity: {frontProxy: {cert: '%s', key: '%s'}}"
        .formatted(file(name + ".crt"), file(name + ".key"));
  }

  private static Path file(String name) {
    return plane.workspace().file(name);
  }

  private static String bundle(CertificateAuthority more) {
    plane.workspace().write("bundle.crt", pem(List.of(plane.pki().authority(), more)));
    return "bundle.crt";
  }

  private static void trust(CertificateAuthority... authorities) {
    plane.workspace().write("clients.crt", pem(List.of(authorities)));
  }

  private static void publish(List<CertificateAuthority> more) {
    String text = plane.admin().get(PUBLISHED).at("/data/client-ca-file").asString() + pem(more);
    String patch =
        JsonMapper.shared().writeValueAsString(Map.of("data", Map.of("client-ca-file", text)));
    new Kubectl(Planes.tokenKubeconfig(plane, plane.url(), "admin"))
        .ok("patch", "-n", "kube-system", "cm/extension-apiserver-authentication", "-p", patch);
  }

  private static String pem(List<CertificateAuthority> authorities) {
    return Pem.encode(authorities.stream().map(CertificateAuthority::certificate).toList());
  }

  private static CertificateAuthority constrainedRoot() {
    // To a verifier a root is whatever the file holds, whoever signed it.
    return new CertificateAuthority(
        CertificateAuthority.create("offline")
            .issue(subject("constrained"), both(Purpose.AUTHORITY, constraints())));
  }

  private static Purpose constraints() {
    GeneralSubtree[] permitted =
        Stream.of(
                new GeneralName(GeneralName.dNSName, "example.com"),
                new GeneralName(GeneralName.iPAddress, "10.0.0.0/8"),
                new GeneralName(GeneralName.rfc822Name, "example.com"),
                new GeneralName(GeneralName.uniformResourceIdentifier, ".example.com"))
            .map(GeneralSubtree::new)
            .toArray(GeneralSubtree[]::new);
    GeneralSubtree[] excluded = {
      new GeneralSubtree(new GeneralName(GeneralName.dNSName, "secret.example.com"))
    };
    return ca ->
        ca.addExtension(Extension.nameConstraints, true, new NameConstraints(permitted, excluded));
  }

  private static CertifiedKey constrained(int kind, String name) {
    return CONSTRAINED.issue(subject("dave"), both(Purpose.CLIENT, named(kind, name)));
  }

  private static Purpose named(int kind, String name) {
    return leaf ->
        leaf.addExtension(
            Extension.subjectAlternativeName, false, new GeneralNames(new GeneralName(kind, name)));
  }

  private static Purpose onlyEncipherment() {
    return leaf ->
        leaf.addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyEncipherment));
  }

  private static Purpose both(Purpose first, Purpose second) {
    return certificate -> {
      first.addTo(certificate);
      second.addTo(certificate);
    };
  }
}
