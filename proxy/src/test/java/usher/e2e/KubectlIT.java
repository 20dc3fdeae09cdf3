package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.files.credentials.Pem;
import usher.lab.Api;
import usher.lab.Child;
import usher.lab.Ports;
import usher.lab.load.Audience;
import usher.lab.load.Client;
import usher.lab.load.LoadThread;
import usher.lab.load.Request;
import usher.lab.load.Target;
import usher.testing.Command;
import usher.testing.Kubectl;
import usher.testing.Planes;

/** The README's way in: {@code usher serve}, {@code usher kubeconfig}, then real kubectl. */
class KubectlIT {
  @TempDir static Path home;

  private static final URI URL = URI.create("https://127.0.0.1:" + Ports.free());
  private static final URI ADMIN_URL = URI.create("http://127.0.0.1:" + Ports.free());
  private static Child usher;

  @BeforeAll
  static void serve() throws IOException {
    Files.writeString(
        home.resolve("usher.yaml"),
        """
        listen: {address: "%s"}
        admin: {address: "%s"}
        flowControl: {seats: 600}
        """
            .formatted(URL.getAuthority(), ADMIN_URL.getAuthority()));
    usher = Child.start("usher", as(PLANE.kubeconfig("admin"), "serve"), home.resolve("usher.log"));
    Api admin = PLANE.pki().anonymous(ADMIN_URL);
    usher.awaitReady(Duration.ofMinutes(1), () -> admin.answers("/readyz"));
  }

  @AfterAll
  static void stop() {
    usher.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"token", "certificate"})
  void kubectlWorksAsItDoesDirectly(String credential) throws IOException {
    Path direct =
        credential.equals("token")
            ? Planes.tokenKubeconfig(PLANE, PLANE.url(), "alice")
            : PLANE.kubeconfig("alice");
    Kubectl kubectl = through(direct);
    String namespace = Cluster.namespace("serve");
    String in = "--namespace=" + namespace;

    assertThat(kubectl.ok("auth", "whoami"))
        .contains("alice")
        .isEqualTo(new Kubectl(direct).ok("auth", "whoami"));
    kubectl.apply(
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, namespace: %s}
        data: {colour: red}
        """
            .formatted(namespace));
    assertThat(kubectl.ok("get", in, "cm", "a", "-o=jsonpath={.data.colour}")).isEqualTo("red");

    String events = "-o=jsonpath={.type} {.object.data.colour}{'\\n'}";
    try (Child watch = kubectl.start("get", in, "cm", "--watch", "--output-watch-events", events)) {
      eventually().untilAsserted(() -> assertThat(watch.log()).hasContent("ADDED red"));
      kubectl.ok("patch", in, "cm", "a", "--patch={\"data\": {\"colour\": \"blue\"}}");
      eventually()
          .untilAsserted(() -> assertThat(watch.log()).hasContent("ADDED red\nMODIFIED blue"));
      kubectl.ok("delete", in, "cm", "a");
      eventually()
          .untilAsserted(() -> assertThat(watch.log()).content().endsWith("DELETED blue\n"));
    }
    assertThat(kubectl.run("get", in, "cm", "a").err()).contains("NotFound");
  }

  @Test
  void aWriteIsChargedForItsWatchesWhileTheyAreOpen() throws IOException {
    String configMaps = "/api/v1/namespaces/" + Cluster.namespace("watched") + "/configmaps";
    String elsewhere = "/api/v1/namespaces/default/configmaps/a";
    Api admin = new Api(ADMIN.client(), ADMIN_URL, Files.readString(state("admin-token")).strip());
    Target server =
        Target.of(URL, Pem.certificates(Files.readString(state("serving-ca.crt"))).get(0));
    Kubectl kubectl = through(PLANE.kubeconfig("alice"));
    ADMIN.create(configMaps, "metadata: {name: a}");

    try (LoadThread thread = new LoadThread("watches")) {
      Audience audience = new Audience(thread);
      Client bob = new Client(thread, server, PLANE.pki().token("bob"), "test");
      audience.open(List.of(bob), 200, Request.get(configMaps + "?watch=true"));

      // 20 seats for 5 ms, narrowed to the 8 that one request may take of this level's 49.
      String printed =
          Command.run(
                  as(
                      PLANE.kubeconfig("admin"),
                      "explain",
                      "PATCH",
                      configMaps + "/a",
                      "--user=alice",
                      "-o=json"),
                  new byte[0])
              .succeeded();
      assertThat(charge(JsonMapper.shared().readTree(printed))).containsExactly(200, 1, 8, 12_500);
      assertThat(charge(explain(admin, elsewhere))).containsExactly(0, 1, 0, 0);

      kubectl.ok("delete", "--raw", configMaps + "/a");
      eventually().until(() -> audience.tally().events() == 2 * 200);
    }
    eventually()
        .untilAsserted(
            () ->
                assertThat(charge(explain(admin, configMaps + "/a"))).containsExactly(0, 1, 0, 0));
  }

  @Test
  void aFlowSchemaAppliedToTheClusterTakesEffect() {
    PLANE.pki().issue("vip", "vip", "tenants");
    Kubectl vip = through(PLANE.kubeconfig("vip"));
    String[] showingHeaders = {"get", "--raw=/api/v1/namespaces/default", "-v=8"};
    assertThat(vip.run(showingHeaders).err()).contains("X-Usher-Priority-Level: global-default");

    vip.apply(
        """
        apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata: {name: vip}
        spec:
          matchingPrecedence: 500
          priorityLevelConfiguration: {name: workload-high}
          rules:
            - subjects: [{kind: User, user: {name: vip}}]
              resourceRules:
                - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
        """);

    eventually()
        .untilAsserted(
            () ->
                assertThat(vip.run(showingHeaders).err())
                    .contains("X-Usher-Flow-Schema: vip", "X-Usher-Priority-Level: workload-high"));
  }

  private static JsonNode explain(Api admin, String target) {
    return admin.get("/v1/explain?method=PATCH&user=alice&target=" + target);
  }

  private static List<Integer> charge(JsonNode explained) {
    return List.of(
        explained.path("interestedWatches").asInt(),
        explained.at("/cost/initialSeats").asInt(),
        explained.at("/cost/finalSeats").asInt(),
        explained.at("/cost/additionalLatencyMicros").asInt());
  }

  private static Kubectl through(Path direct) {
    String printed = Command.run(as(direct, "kubeconfig"), new byte[0]).succeeded();
    assertThat(printed).contains(URL.toString());
    try {
      return new Kubectl(Files.writeString(home.resolve(direct.getFileName()), printed));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static Path state(String file) {
    return home.resolve("usher").resolve(file);
  }

  private static ProcessBuilder as(Path kubeconfig, String... arguments) {
    ProcessBuilder builder = Jar.usher(arguments);
    builder.command().add("--config=" + home.resolve("usher.yaml"));
    builder.environment().put("KUBECONFIG", kubeconfig.toString());
    builder.environment().put("XDG_STATE_HOME", home.toString());
    return builder;
  }
}
