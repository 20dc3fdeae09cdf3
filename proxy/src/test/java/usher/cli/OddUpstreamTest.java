package usher.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.config.Address;
import usher.config.Settings;
import usher.config.SettingsReader;
import usher.files.credentials.Pem;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.ScriptedServer;
import usher.proxy.relay.rig.Tls;
import usher.server.Server;
import usher.testing.Logs;

/** Upstreams that usher cannot serve well, and what it then tells the operator. */
class OddUpstreamTest {
  @TempDir Path folder;

  private final ScriptedServer server = new ScriptedServer(Peer.Version.HTTP2);
  private Path kubeconfig;

  @BeforeEach
  void describeServer() throws IOException {
    Files.writeString(folder.resolve("ca.crt"), Pem.encode(List.of(Rig.AUTHORITY.certificate())));
    kubeconfig =
        Files.writeString(
            folder.resolve("kubeconfig"),
            """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: c}}]
        clusters: [{name: c, cluster: {server: "%s", certificate-authority: ca.crt}}]
        users: [{name: c, user: {token: usher-token}}]
        """
                .formatted(server.url()));
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  @Timeout(60)
  void aServerOlderThan129IsRefused() throws IOException {
    server.script =
        call ->
            call.reply(
                call.target().equals("/version") ? 200 : 404,
                "{\"gitVersion\": \"v1.28.9-eks-1\"}");
    String config = TestUsher.settings(folder, kubeconfig, "", "").toString();

    assertThat(Run.of(Map.of(), "check", "--config", config).out())
        .contains("v1.28.9-eks-1", "1.29 or later");
    Run.of(Map.of(), "serve", "--config", config)
        .failedInOneLine(2, "v1.28.9-eks-1", "1.29 or later");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Unauthorized", "{\"kind\":\"Status\"}"})
  void aProxyThatRefusesReviewsIsNamedWithWhatToDo(String body) throws Exception {
    server.script = call -> call.reply(200, "{\"gitVersion\": \"v1.29.0\"}");
    server.reviews = review -> review.reply(401, body);
    try (Logs logs = new Logs();
        TestUsher usher = TestUsher.start(folder, kubeconfig)) {
      SSLContext tls =
          Tls.context(
              Pem.certificates(Files.readString(folder.resolve("state/serving-ca.crt"))).get(0),
              null);
      try (Peer client =
          Tls.connect(usher.server().running().listen().resolve(), tls, Peer.Version.HTTP2)) {
        Rig.until(
            () ->
                client.get("/api", Rig.ALICE).status() == 200
                    && !logs.with("authenticating proxy").isEmpty());
      }

      assertThat(logs.with("authenticating proxy"))
          .singleElement()
          .asString()
          .contains("the API server itself");
      assertThat(usher.admin().text("/v1/status")).contains("authenticating proxy");
      assertThat(Run.of(Map.of(), "check", "--config", usher.config().toString()).out())
          .contains("authenticating proxy", "the API server itself");
    }
  }

  @Test
  void anAdminPortOnEveryAddressAlsoSpeaksTlsAndNoCommandSendsItsTokenAwayInPlain()
      throws Exception {
    server.script = call -> call.reply(404, "{}");
    Path config = TestUsher.settings(folder, kubeconfig, "", "");
    Settings settings =
        SettingsReader.read(
            config, new Settings.Flags(null, Address.parse(":0"), null, null, false), Map.of());
    try (Server usher = Server.open(settings, Map.of())) {
      usher.becomeReady();
      String local = "127.0.0.1:" + usher.running().admin().port();
      String ca = folder.resolve("state/serving-ca.crt").toString();

      assertThat(ui(config, "--admin", local).succeeded()).startsWith("http://");
      assertThat(ui(config, "--admin", local, "--admin-ca", ca).succeeded()).startsWith("https://");
      ui(config, "--admin", "http://usher.invalid:8444").failedInOneLine(2, "plain HTTP");
    }
  }

  private static Run ui(Path config, String... flags) {
    return Run.of(
        Map.of(),
        Stream.concat(Stream.of("ui", "--config", config.toString()), Stream.of(flags))
            .toArray(String[]::new));
  }
}
