package usher.files.credentials;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Rotation and plugins, on a fake clock. {@code KubeconfigIT} compares with kubectl. */
class KubeconfigAccessTest {
  private static final String PLUGIN =
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: [%s], provideClusterInfo: true}";

  @TempDir Path folder;
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");

  private Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  private Path kubeconfig(String current, String cluster, String user) throws IOException {
    return write(
        "config",
        """
        current-context: %s
        contexts: [{name: a, context: {cluster: a, user: a}}, {name: b, context: {cluster: a, user: b}}]
        clusters: [{name: a, cluster: {%s}}]
        users: [{name: a, user: {%s}}, {name: b, user: {token: of-b}}]
        """
            .formatted(current, cluster, user));
  }

  private KubeconfigAccess access(String cluster, String user) throws IOException {
    return new KubeconfigAccess(
        new Kubeconfig(kubeconfig("a", cluster, user), Map.of()), "", () -> now);
  }

  private KubeconfigAccess withPlugin() throws IOException {
    Path script =
        write("plugin", "cd '" + folder + "'; echo \"$KUBERNETES_EXEC_INFO\" >> runs; cat answer");
    return access("server: 'https://a', tls-server-name: n", PLUGIN.formatted(script));
  }

  private void answer(String token, Instant expiry) throws IOException {
    write(
        "answer",
        """
        {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
         "status": {"token": "%s", "expirationTimestamp": %s}}
        """
            .formatted(token, expiry == null ? "null" : "\"" + expiry + "\""));
  }

  private List<String> runs() throws IOException {
    return Files.readAllLines(folder.resolve("runs"));
  }

  private String after(long seconds, KubeconfigAccess access) {
    now = now.plusSeconds(seconds);
    access.refresh();
    access.refresh();
    return access.credentials().authorization();
  }

  @Test
  void followsATokenFileAndKeepsTheLastGoodToken() throws IOException {
    write("token", "one\n");
    KubeconfigAccess access = access("server: 'https://a'", "tokenFile: token");
    var first = access.credentials();
    assertThat(after(1, access)).isEqualTo("Bearer one");
    assertThat(access.credentials()).isSameAs(first);
    write("token", "");
    assertThat(after(1, access)).isEqualTo("Bearer one");
    write("token", "two\r\n");
    assertThat(after(1, access)).isEqualTo("Bearer two");
  }

  @Test
  void waitsForBothHalvesOfANewCertificate() throws IOException {
    CertificateAuthority authority = CertificateAuthority.create("ca");
    CertifiedKey old = authority.issueClient("old");
    CertifiedKey fresh = authority.issueClient("new");
    write("crt", Pem.encode(old.chain()));
    write("key", Pem.encode(old.key()));
    KubeconfigAccess access =
        access("server: 'https://a'", "client-certificate: crt, client-key: key");
    write("crt", Pem.encode(fresh.chain()));
    after(1, access);
    assertThat(access.credentials().certificate()).isEqualTo(old);
    write("key", Pem.encode(fresh.key()));
    after(1, access);
    assertThat(access.credentials().certificate()).isEqualTo(fresh);
  }

  @Test
  void staysWithItsContextAndServer() throws IOException {
    KubeconfigAccess access = access("server: 'https://a'", "token: one");
    kubeconfig("b", "server: 'https://a'", "token: two");
    assertThat(after(1, access)).isEqualTo("Bearer two");
    kubeconfig("a", "server: 'https://elsewhere'", "token: for-elsewhere");
    assertThat(after(1, access)).isEqualTo("Bearer two");
    assertThat(access.location().server()).hasToString("https://a");
  }

  @Test
  void runsAPluginAgainBeforeItsTokenExpires() throws IOException {
    answer("one", now.plusSeconds(800));
    KubeconfigAccess access = withPlugin();
    answer("two", null);
    assertThat(after(599, access)).isEqualTo("Bearer one");
    assertThat(after(1, access)).isEqualTo("Bearer two");
    after(1_000_000, access);
    assertThat(runs()).hasSize(2);

    JsonNode spec = JsonMapper.shared().readTree(runs().get(0)).get("spec");
    assertThat(spec.toString())
        .isEqualTo(
            "{\"interactive\":false,\"cluster\":{\"server\":\"https://a\",\"tls-server-name\":\"n\"}}");
  }

  @Test
  void asksAPluginThatCachesAgainAsSoonAsItsTokenHasExpired() throws IOException {
    answer("one", now.plusSeconds(100));
    KubeconfigAccess access = withPlugin();
    for (int second = 0; second < 100; second++) {
      after(1, access);
    }
    answer("two", now.plusSeconds(100));
    assertThat(after(2, access)).isEqualTo("Bearer two");
    assertThat(runs().size()).isLessThan(10);
  }

  @Test
  void runsAPluginAgainAfterARefusalButNotInALoop() throws IOException {
    answer("one", null);
    KubeconfigAccess access = withPlugin();
    answer("two", null);
    access.credentialsRefused();
    assertThat(after(1, access)).isEqualTo("Bearer two");
    for (int second = 0; second < 60; second++) {
      access.credentialsRefused();
      after(1, access);
    }
    assertThat(runs().size()).isBetween(4, 8);
  }

  @Test
  void keepsItsTokenWhileThePluginFails() throws IOException {
    answer("one", now.plusSeconds(100));
    KubeconfigAccess access = withPlugin();
    write("answer", "hunter2");
    assertThat(after(90, access)).isEqualTo("Bearer one");
    answer("two", null);
    assertThat(after(2, access)).isEqualTo("Bearer two");
  }

  @Test
  void saysWhyAPluginFailsAtTheStart() throws IOException {
    write("answer", "hunter2");
    assertThatThrownBy(this::withPlugin)
        .hasMessage("the output of the credential plugin sh is not JSON");
    assertThatThrownBy(() -> access("server: 'https://a'", PLUGIN.formatted("-c, 'exit 3'")))
        .hasMessage("the credential plugin sh ended with status 3");
    assertThatThrownBy(() -> access("server: 'https://a'", PLUGIN.formatted("-c, 'exec yes'")))
        .hasMessage("the credential plugin sh printed more than 1 MiB");
    assertThatThrownBy(
            () ->
                access(
                    "server: 'https://a'",
                    PLUGIN.formatted("").replace("sh,", "./gone, installHint: Get it.,")))
        .hasMessageEndingWith("/gone is missing or cannot be run. Get it.");
  }

  @Test
  void sendsAPasswordOrAnIdToken() throws IOException {
    assertThat(after(0, access("server: 'https://a'", "username: u, password: p")))
        .isEqualTo("Basic dTpw");
    assertThat(
            after(
                0,
                access(
                    "server: 'https://a'",
                    "auth-provider: {name: oidc, config: {id-token: a.b.c}}")))
        .isEqualTo("Bearer a.b.c");
  }

  @Test
  void readsTheWayToTheServer() throws IOException {
    String cluster =
        "server: 'https://a:6443/k8s/?x', insecure-skip-tls-verify: true, proxy-url: 'socks5://u:p@b:1080'";
    assertThat(access(cluster, "").location())
        .isEqualTo(
            new ClusterAccess.Location(
                URI.create("https://a:6443/k8s"), null, URI.create("socks5://u:p@b:1080"), true));
    assertThat(access("server: 'https://my_api:6443'", "").location())
        .hasToString("https://my_api:6443");
    assertThat(access("server: 'a:8080'", "token: secret").credentials().authorization()).isNull();
    assertThatThrownBy(() -> access("server: 'https://a', proxy-url: 'ftp://u:hunter2@b'", ""))
        .hasMessageEndingWith(
            "config:3: clusters[0].cluster.proxy-url: expected an http, https or socks5 URL");
  }

  @Test
  void fallsBackOnThePodsServiceAccount() throws IOException {
    var authority = CertificateAuthority.create("ca").certificate();
    write("ca.crt", Pem.encode(List.of(authority)));
    write("token", "one");
    Map<String, String> pod =
        Map.of(
            "HOME",
            folder.toString(),
            "KUBERNETES_SERVICE_HOST",
            "fd00::1",
            "KUBERNETES_SERVICE_PORT",
            "443");
    KubeconfigAccess access =
        new KubeconfigAccess(new Kubeconfig(null, pod, folder), "", () -> now);
    assertThat(access.origin()).isEqualTo("the cluster that usher runs in");
    assertThat(access.location().server()).hasToString("https://[fd00::1]:443");
    assertThat(access.credentials().serverAuthorities()).containsExactly(authority);
    write("token", "two");
    assertThat(after(1, access)).isEqualTo("Bearer two");
  }
}
