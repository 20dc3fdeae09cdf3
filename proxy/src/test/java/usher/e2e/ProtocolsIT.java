package usher.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.lab.Api;
import usher.lab.Ports;
import usher.testing.Command;
import usher.testing.Kubectl;

/** Encodings and transports, through usher to the real server. */
@Timeout(120)
class ProtocolsIT {
  private static final Mode MODE = Mode.FRONT_PROXY;
  private static final String PROTOBUF = "application/vnd.kubernetes.protobuf";

  private final String namespace = Cluster.namespace("protocols");
  private final String configMaps = "/api/v1/namespaces/" + namespace + "/configmaps";
  private final Api alice = MODE.api("alice");

  @ParameterizedTest
  @CsvSource({
    "HTTP_2, application/json, gzip",
    "HTTP_1_1, application/json, identity",
    "HTTP_2, " + PROTOBUF + ", identity",
    "HTTP_1_1, " + PROTOBUF + ", gzip",
    "HTTP_2, application/yaml, identity",
    "HTTP_2, application/json;as=Table;v=v1;g=meta.k8s.io, identity"
  })
  void aListIsTheSameBytesAsDirectly(HttpClient.Version version, String accept, String encoding)
      throws Exception {
    // Large enough for the server to compress it.
    JsonNode made =
        ADMIN.create(
            configMaps, "{metadata: {name: a}, data: {a: %s}}".formatted("x".repeat(300_000)));
    String list =
        configMaps
            + "?resourceVersionMatch=Exact&resourceVersion="
            + made.at("/metadata/resourceVersion").asString();

    HttpResponse<byte[]> direct = fetch(PLANE.api("alice"), list, version, accept, encoding);
    HttpResponse<byte[]> relayed = fetch(alice, list, version, accept, encoding);

    assertThat(relayed.statusCode()).isEqualTo(200);
    assertThat(relayed.version()).isEqualTo(version);
    assertThat(relayed.headers().firstValue("Content-Encoding").orElse("identity"))
        .isEqualTo(encoding);
    assertThat(relayed.headers().allValues("Content-Type"))
        .isEqualTo(direct.headers().allValues("Content-Type"));
    assertThat(withoutAges(relayed.body())).isEqualTo(withoutAges(direct.body()));
  }

  @Test
  void aProtobufWatchDeliversEachEventAsItHappens() throws Exception {
    HttpRequest watch =
        alice.request(configMaps + "?watch=true").header("Accept", PROTOBUF).build();
    HttpResponse<InputStream> response = alice.client().send(watch, BodyHandlers.ofInputStream());
    assertThat(response.headers().allValues("Content-Type"))
        .containsExactly(PROTOBUF + ";stream=watch");

    try (DataInputStream events = new DataInputStream(response.body())) {
      for (String name : List.of("first", "second")) {
        alice.create(configMaps, "metadata: {name: " + name + "}");
        assertThat(new String(events.readNBytes(events.readInt()), US_ASCII))
            .contains("ADDED", name);
      }
    }
  }

  @Test
  void aWatchOverWebSocketDeliversOneMessageForEachEvent() {
    List<String> types = new CopyOnWriteArrayList<>();
    WebSocket.Listener listener =
        new WebSocket.Listener() {
          private final StringBuilder message = new StringBuilder();

          @Override
          public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
            message.append(part);
            if (last) {
              types.add(JsonMapper.shared().readTree(message.toString()).path("type").asString());
              message.setLength(0);
            }
            socket.request(1);
            return null;
          }
        };
    WebSocket socket =
        alice
            .client()
            .newWebSocketBuilder()
            .header("Authorization", "Bearer " + alice.token())
            .header("Origin", MODE.url().toString())
            .buildAsync(
                URI.create("wss://" + MODE.url().getAuthority() + configMaps + "?watch=true"),
                listener)
            .join();

    alice.create(configMaps, "{metadata: {name: a}, data: {a: %s}}".formatted("x".repeat(300_000)));
    alice.delete(configMaps + "/a");

    eventually().untilAsserted(() -> assertThat(types).containsExactly("ADDED", "DELETED"));
    assertThat(MODE.usher().admin().text("/v1/watches")).contains('"' + namespace + '"');
    socket.abort();
    eventually()
        .untilAsserted(
            () ->
                assertThat(MODE.usher().admin().text("/v1/watches"))
                    .doesNotContain('"' + namespace + '"'));
  }

  @ParameterizedTest
  @EnumSource
  void aFabric8InformerFollowsChanges(Mode mode) {
    List<String> seen = new CopyOnWriteArrayList<>();
    ADMIN.create(configMaps, "{metadata: {name: a}, data: {colour: red}}");
    Config config = Config.fromKubeconfig(mode.kubeconfig("alice").toFile());
    config.setClientKeyAlgo("EC");

    try (KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build()) {
      var maps = client.configMaps().inNamespace(namespace);
      maps.inform(
          new ResourceEventHandler<ConfigMap>() {
            @Override
            public void onAdd(ConfigMap added) {
              seen.add("added " + added.getData().get("colour"));
            }

            @Override
            public void onUpdate(ConfigMap before, ConfigMap after) {
              seen.add("updated " + after.getData().get("colour"));
            }

            @Override
            public void onDelete(ConfigMap deleted, boolean missed) {
              seen.add(missed ? "missed" : "deleted");
            }
          });
      maps.withName("a").edit(map -> new ConfigMapBuilder(map).addToData("colour", "blue").build());
      maps.withName("a").delete();

      eventually()
          .untilAsserted(
              () -> assertThat(seen).containsExactly("added red", "updated blue", "deleted"));
    }
  }

  @Test
  void serverSideApplyTracksOwnersAndConflicts() {
    Kubectl kubectl = MODE.kubectl("alice");

    applyColour(kubectl, "painter", "red").succeeded();
    Command rival = applyColour(kubectl, "rival", "blue");

    assertThat(rival.err()).contains("conflict with \"painter\"");
    assertThat(kubectl.ok("get", "cm", "-n", namespace)).containsPattern("NAME +DATA +AGE\na +1 ");
  }

  @Test
  void aWriteThatExpectsContinueIsApplied() {
    HttpRequest.Builder create =
        alice
            .request(configMaps)
            .version(HttpClient.Version.HTTP_1_1)
            .expectContinue(true)
            .header("Content-Type", "application/yaml")
            .POST(BodyPublishers.ofString("metadata: {name: a}"));

    assertThat(alice.send(create).statusCode()).isEqualTo(201);
    assertThat(ADMIN.answers(configMaps + "/a")).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void theAuditLogShowsTheCallersAddress(Mode mode) throws IOException {
    String auditId = UUID.randomUUID().toString();
    try (Socket socket = alice.client().sslContext().getSocketFactory().createSocket()) {
      try {
        socket.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 9}), 0));
      } catch (BindException e) {
        abort("this system has only one loopback address");
      }
      socket.connect(Ports.address(mode.url().getPort()));
      String request =
          "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nAudit-ID: %s\r\nConnection: close\r\n\r\n";
      socket
          .getOutputStream()
          .write(request.formatted(configMaps, alice.token(), auditId).getBytes(US_ASCII));
      assertThat(new String(socket.getInputStream().readNBytes(12), US_ASCII))
          .isEqualTo("HTTP/1.1 200");
    }

    JsonNode event = eventually().until(() -> audited(auditId), events -> !events.isEmpty()).get(0);

    assertThat(event.at("/user/username").asString()).isEqualTo("alice");
    assertThat(event.at("/sourceIPs/0").asString()).isEqualTo("127.0.0.9");
  }

  private static List<JsonNode> audited(String auditId) throws IOException {
    return Files.readAllLines(PLANE.workspace().file("audit.log")).stream()
        .filter(line -> line.contains(auditId) && line.endsWith("}"))
        .map(JsonMapper.shared()::readTree)
        .toList();
  }

  private Command applyColour(Kubectl kubectl, String manager, String colour) {
    String yaml =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {colour: " + colour + "}";
    return kubectl.feed(
        yaml.getBytes(US_ASCII),
        "apply",
        "-n",
        namespace,
        "--server-side",
        "--field-manager=" + manager,
        "-f",
        "-");
  }

  private static HttpResponse<byte[]> fetch(
      Api api, String target, HttpClient.Version version, String accept, String encoding)
      throws IOException, InterruptedException {
    HttpRequest request =
        api.request(target)
            .version(version)
            .header("Accept", accept)
            .header("Accept-Encoding", encoding)
            .build();
    return api.client().send(request, BodyHandlers.ofByteArray());
  }

  /** A Table shows each object's age, which moves between two calls. */
  private static String withoutAges(byte[] body) {
    return new String(body, ISO_8859_1).replaceAll(",\"\\d+s\"]", "]");
  }
}
