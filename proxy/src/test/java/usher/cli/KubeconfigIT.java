package usher.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.files.BadInputException;
import usher.files.credentials.Kubeconfig;
import usher.files.credentials.KubeconfigAccess;
import usher.lab.ControlPlane;
import usher.proxy.http.TlsProvider;
import usher.proxy.upstream.ApiClient;
import usher.proxy.upstream.EventLoops;
import usher.proxy.upstream.ServerList;
import usher.proxy.upstream.Upstream;
import usher.testing.Keys;
import usher.testing.Kubectl;
import usher.testing.SharedCluster;

/**
 * kubectl is the specification. Each kubeconfig must make the same user of kubectl, of usher's own
 * calls, and of kubectl with what {@code usher kubeconfig} prints; or be refused by both programs.
 */
class KubeconfigIT {
  private static final String TRUSTING = "server: 'URL', certificate-authority: ca.crt";

  @TempDir static Path folder;
  @TempDir static Path elsewhere;
  private static ControlPlane plane;
  private static TestUsher usher;
  private static EventLoops loops;

  @BeforeAll
  static void start() throws Exception {
    plane = SharedCluster.get();
    usher = TestUsher.start(elsewhere, plane.kubeconfig("admin"));
    loops = new EventLoops(1);
    for (String name : new String[] {"ca.crt", "alice.crt", "alice.key", "bob.key"}) {
      Files.copy(plane.workspace().file(name), folder.resolve(name));
    }
    write("sec1.key", Keys.sec1(plane.pki().load("alice").key()));
    write("both.pem", read("alice.key") + read("alice.crt"));
    write("bob.token", plane.pki().token("bob") + "\n");
    write(
        "token.json",
        JsonMapper.shared().writeValueAsString(Map.of("token", plane.pki().token("bob"))));
    write(
        "certificate.json",
        JsonMapper.shared()
            .writeValueAsString(
                Map.of(
                    "clientCertificateData",
                    read("alice.crt"),
                    "clientKeyData",
                    read("alice.key"))));
    Path plugin =
        write(
            "plugin",
            """
            #!/bin/sh
            printf '{"apiVersion": "client.authentication.k8s.io/%s", "kind": "ExecCredential", "status": %s}' \\
              "$1" "$(cat "$(dirname "$0")/${GIVE:-token}.json")"
            """);
    assertThat(plugin.toFile().setExecutable(true)).isTrue();
  }

  @AfterAll
  static void stop() {
    usher.close();
    loops.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          alice | client-certificate: alice.crt, client-key: ./sec1.key
          alice | client-certificate: both.pem, client-key: both.pem
          alice | client-certificate-data: CERTIFICATE, client-key-data: KEY, unknown-field: 1
          alice | client-certificate: alice.crt, client-key: alice.key, tokenFile: bob.token
          alice | token: TOKEN, client-certificate: '', exec: null
          bob   | tokenFile: bob.token
          bob   | token: TOKEN, tokenFile: bob.token
          alice | token: TOKEN, tokenFile: gone
          carol | token: TOKEN, as: carol, as-uid: u, as-groups: [x, 'y'], as-user-extra: {scope: [a, b]}
          bob   | exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./plugin, args: [v1beta1]}
          alice | exec: {V1, env: [{name: GIVE, value: certificate}], provideClusterInfo: true}
          alice | exec: {V1}, token: TOKEN
          alice | exec: {V1}, client-certificate: alice.crt, client-key: alice.key
          """)
  void users(String expected, String user) throws Exception {
    assertSameUser(kubeconfig(TRUSTING, user).toString(), expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          server: 'URL/', certificate-authority-data: AUTHORITY, disable-compression: true
          server: 'URL', certificate-authority: ca.crt, tls-server-name: localhost
          server: 'URL', insecure-skip-tls-verify: true, extensions: [{name: x, extension: {a: 1}}]
          """)
  void clusters(String cluster) throws Exception {
    assertSameUser(kubeconfig(cluster, "token: TOKEN").toString(), "alice");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          , insecure-skip-tls-verify: true        | token: TOKEN
          , certificate-authority-data: AUTHORITY | token: TOKEN
          , proxy-url: 'ftp://localhost'          | token: TOKEN
          `` | client-certificate: alice.crt
          `` | client-certificate: alice.crt, client-key: bob.key
          `` | client-certificate-data: '%%', client-key: alice.key
          `` | tokenFile: gone
          `` | token: TOKEN, username: alice, password: p
          `` | token: TOKEN, as-groups: [x]
          `` | auth-provider: {name: gcp}
          `` | exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: ./plugin, args: [v1alpha1]}
          `` | exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./plugin, args: [v1]}
          """)
  void refusals(String cluster, String user) throws Exception {
    Path file = kubeconfig(TRUSTING + cluster, user);
    assertThat(new Kubectl(file).run("get", "--raw", "/version").status()).isNotZero();
    assertThatThrownBy(
            () -> new KubeconfigAccess(new Kubeconfig(file, Map.of()), "", InstantSource.system()))
        .isInstanceOf(BadInputException.class)
        .hasMessageNotContaining(plane.pki().token("alice"));
  }

  @Test
  void severalFilesEachWithItsOwnFolder() throws Exception {
    Path first = Files.createDirectories(folder.resolve("first")).resolve("config");
    Files.writeString(first, "users: [{name: u, user: {tokenFile: ../bob.token}}]");
    String files =
        String.join(
            ":",
            "",
            folder + "/gone",
            write("empty", "").toString(),
            first.toString(),
            kubeconfig(TRUSTING, "token: TOKEN").toString(),
            write("last", "current-context: other").toString());
    assertSameUser(files, "bob");
  }

  @Test
  void aServerBehindAProxyAndUnderAnotherName() throws Exception {
    try (TunnelProxy proxy = new TunnelProxy(plane.url().getPort())) {
      String cluster =
          "server: 'https://api.invalid', certificate-authority: ca.crt, tls-server-name: localhost,"
              + " proxy-url: 'http://u:p@127.0.0.1:%d'".formatted(proxy.port());
      assertSameUser(kubeconfig(cluster, "token: TOKEN").toString(), "alice");
      assertThat(proxy.requests)
          .hasSizeGreaterThan(1)
          .allMatch(
              head -> head.startsWith("CONNECT api.invalid:443 ") && head.contains("Basic dTpw"));
    }
  }

  @Test
  void asWindowsSavesIt() throws Exception {
    Path file = kubeconfig(TRUSTING, "token: TOKEN");
    Files.writeString(file, Files.readString(file).replace("\n", "\r\n"), UTF_16);
    assertSameUser(file.toString(), "alice");
  }

  private static void assertSameUser(String files, String expected) throws Exception {
    Kubectl direct = new Kubectl(folder.resolve("unused")).withVariable("KUBECONFIG", files);
    JsonNode user = userIn(direct.ok("auth", "whoami", "-o", "json"));
    assertThat(user.get("username").asString()).as("kubectl's user").isEqualTo(expected);

    Kubeconfig kubeconfig = new Kubeconfig(null, Map.of("KUBECONFIG", files));
    try (Upstream upstream =
        new Upstream(
            loops,
            new KubeconfigAccess(kubeconfig, "", InstantSource.system()),
            ServerList.FROM_KUBECONFIG,
            null,
            TlsProvider.JDK)) {
      ApiClient.Response own =
          upstream
              .apiClient()
              .call(
                  "POST",
                  "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                  "{\"apiVersion\": \"authentication.k8s.io/v1\", \"kind\": \"SelfSubjectReview\"}",
                  Duration.ofSeconds(30))
              .get();
      assertThat(userIn(own.body())).as("usher's own user").isEqualTo(user);
    }

    Kubectl through = new Kubectl(usher.kubeconfigFor(Path.of(files)));
    assertThat(userIn(through.ok("auth", "whoami", "-o", "json")))
        .as("through usher")
        .isEqualTo(user);
    assertThat(through.kubeconfig())
        .content()
        .contains(usher.url().toString(), "namespace: \"shop\"");
  }

  private static JsonNode userIn(String review) {
    return JsonMapper.shared().readTree(review).at("/status/userInfo");
  }

  private static Path kubeconfig(String cluster, String user) throws IOException {
    String text =
        """
        apiVersion: v1
        kind: Config
        current-context: c
        contexts: [{name: c, context: {cluster: k, user: u, namespace: shop}}]
        clusters: [{name: k, cluster: {%s}}]
        users: [{name: u, user: {%s}}]
        """
            .formatted(cluster, user);
    Map<String, String> values =
        Map.of(
            "V1",
                "apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: ./plugin, args: [v1]",
            "URL", plane.url().toString(),
            "TOKEN", plane.pki().token("alice"),
            "AUTHORITY", base64("ca.crt"),
            "CERTIFICATE", base64("alice.crt"),
            "KEY", base64("alice.key"));
    return write(
        "config",
        Pattern.compile(String.join("|", values.keySet()))
            .matcher(text)
            .replaceAll(word -> values.get(word.group())));
  }

  private static String base64(String name) throws IOException {
    return Base64.getEncoder().encodeToString(read(name).getBytes(UTF_8));
  }

  private static String read(String name) throws IOException {
    return Files.readString(folder.resolve(name));
  }

  private static Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }
}
