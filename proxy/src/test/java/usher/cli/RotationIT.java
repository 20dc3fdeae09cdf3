package usher.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLSocket;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.testing.Kubectl;
import usher.testing.Logs;
import usher.testing.Planes;
import usher.testing.SharedCluster;

/** Files change under a running usher, as they do in a mounted Secret. */
class RotationIT {
  private final ControlPlane plane = SharedCluster.get();
  @TempDir Path folder;

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(60));
  }

  /** Swaps the link {@code mount} to a new folder, which holds these files. */
  private void mount(Map<String, String> files) throws IOException {
    Path version = Files.createTempDirectory(folder, "version");
    for (var file : files.entrySet()) {
      Files.writeString(version.resolve(file.getKey()), file.getValue());
    }
    Files.move(
        Files.createSymbolicLink(folder.resolve("next"), version),
        folder.resolve("mount"),
        ATOMIC_MOVE);
  }

  private void mount(CertifiedKey pair) throws IOException {
    mount(Map.of("crt", Pem.encode(pair.chain()), "key", Pem.encode(pair.key())));
  }

  private static String whoami(Kubectl kubectl) {
    return kubectl
        .run("auth", "whoami", "--request-timeout=1s", "-o", "jsonpath={.status.userInfo.username}")
        .out();
  }

  private Certificate servedBy(URI url) throws IOException {
    try (SSLSocket socket =
        (SSLSocket)
            plane
                .admin()
                .client()
                .sslContext()
                .getSocketFactory()
                .createSocket(url.getHost(), url.getPort())) {
      // A resumed session would show the certificate of its first handshake.
      socket.getSession().invalidate();
      return socket.getSession().getPeerCertificates()[0];
    }
  }

  @Test
  void theServingCertificateRotatesUnderAnOpenWatch() throws Exception {
    CertificateAuthority authority = plane.pki().authority();
    mount(authority.issueServer("first", List.of("127.0.0.1")));
    String namespace = SharedCluster.namespace("rotation");
    try (Logs logs = new Logs();
        TestUsher usher =
            TestUsher.start(
                folder,
                plane.kubeconfig("admin"),
                ", tls: {cert: mount/crt, key: mount/key}",
                "")) {
      Kubectl kubectl = new Kubectl(usher.kubeconfigFor(plane.kubeconfig("alice")));
      try (Child watch =
          kubectl.start("get", "configmaps", "-n", namespace, "--watch", "-o", "name")) {
        soon().until(() -> usher.admin().text("/v1/watches").contains(namespace));
        CertifiedKey last = null;
        for (String name : List.of("second", "third")) {
          CertifiedKey next = authority.issueServer(name, List.of("127.0.0.1"));
          mount(next);
          soon().until(() -> servedBy(usher.url()).equals(next.leaf()));
          last = next;
        }
        mount(Map.of("crt", "damaged"));
        soon().until(() -> !logs.with("Keeping the last good listen.tls").isEmpty());
        assertThat(servedBy(usher.url())).isEqualTo(last.leaf());

        kubectl.ok("create", "configmap", "afterwards", "-n", namespace);
        soon().until(() -> Files.readString(watch.log()).contains("afterwards"));
      }
    }
  }

  @Test
  void theFrontProxyCertificateRotates() throws Exception {
    mount(CertificateAuthority.create("retired").issueClient("front-proxy"));
    try (TestUsher usher =
        TestUsher.start(
            folder,
            plane.kubeconfig("admin"),
            "",
            "identity: {frontProxy: {cert: mount/crt, key: mount/key}}")) {
      Kubectl alice = new Kubectl(usher.kubeconfigFor(plane.kubeconfig("alice")));
      assertThat(whoami(alice)).isEmpty();
      mount(plane.pki().load("front-proxy"));
      soon().until(() -> whoami(alice).equals("alice"));
    }
  }

  @Test
  void ushersOwnTokenAndTheServersAuthorityRotate() throws Exception {
    String trusted = Pem.encode(List.of(plane.pki().authority().certificate()));
    mount(
        Map.of(
            "ca",
            Pem.encode(CertificateAuthority.create("retired").signer().chain()),
            "token",
            "expired"));
    Path own =
        Files.writeString(
            folder.resolve("own"),
            """
            current-context: c
            contexts: [{name: c, context: {cluster: c, user: c}}]
            clusters: [{name: c, cluster: {server: "%s", certificate-authority: mount/ca}}]
            users: [{name: c, user: {tokenFile: mount/token}}]
            """
                .formatted(plane.url()));
    try (TestUsher usher = TestUsher.start(folder, own)) {
      Kubectl byToken =
          new Kubectl(usher.kubeconfigFor(Planes.tokenKubeconfig(plane, plane.url(), "bob")));
      Kubectl byCertificate = new Kubectl(usher.kubeconfigFor(plane.kubeconfig("alice")));
      assertThat(whoami(byToken)).isEmpty();

      mount(Map.of("ca", trusted, "token", "expired"));
      soon().until(() -> whoami(byToken).equals("bob"));
      assertThat(whoami(byCertificate)).isEmpty();

      mount(Map.of("ca", trusted, "token", plane.pki().token("admin")));
      soon().until(() -> whoami(byCertificate).equals("alice"));
    }
  }

  @Test
  void aClientCaRotatesButOnlyToOneThatTheClusterTrusts() throws Exception {
    CertificateAuthority root = plane.pki().authority();
    CertificateAuthority branch =
        new CertificateAuthority(
            root.issue(
                CertificateAuthority.subject("branch"), CertificateAuthority.Purpose.AUTHORITY));
    CertificateAuthority stranger = CertificateAuthority.create("stranger");
    plane.pki().save("forged", stranger.issueClient("forged", "system:masters"));
    mount(Map.of("ca", Pem.encode(List.of(branch.certificate()))));
    try (Logs logs = new Logs();
        TestUsher usher =
            TestUsher.start(folder, plane.kubeconfig("admin"), ", clientCA: mount/ca", "")) {
      Kubectl alice = new Kubectl(usher.kubeconfigFor(plane.kubeconfig("alice")));
      Kubectl forged = new Kubectl(usher.kubeconfigFor(plane.kubeconfig("forged")));
      assertThat(alice.run("auth", "whoami").err()).contains("Unauthorized");

      mount(Map.of("ca", Pem.encode(List.of(root.certificate(), stranger.certificate()))));
      soon().until(() -> whoami(alice).equals("alice"));
      assertThat(forged.run("auth", "whoami").err()).contains("Unauthorized");
      assertThat(logs.with("CN=stranger, which the cluster does not trust")).hasSize(1);
    }
  }
}
