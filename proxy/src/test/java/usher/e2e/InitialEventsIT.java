package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.lab.UsherProcess;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.testing.Command;
import usher.testing.Signal;
import usher.testing.Who;

/** Watches that begin with every object, streaming lists among them. */
class InitialEventsIT {
  private static final int OBJECTS = 200;
  private static final String STREAMING =
      "?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
  private static final String[] ALICE = Who.bearer(PLANE, "alice");

  private static String namespace;
  private static String maps;

  @BeforeAll
  static void fill() {
    namespace = Cluster.namespace("initial");
    maps = "/api/v1/namespaces/" + namespace + "/configmaps";
    for (int i = 0; i < OBJECTS; i++) {
      ADMIN.create(maps, "{metadata: {name: m%d}, data: {a: %s}}".formatted(i, "x".repeat(10_000)));
    }
  }

  @Test
  void atShutdownAClientHasAllItsInitialEventsOrIsToldThatItHasNot() {
    try (UsherProcess usher = new UsherProcess(PLANE, Jar.command(), "shutdown: {delay: 0s}");
        Peer client = Who.connect(PLANE, usher.url(), null)) {
      Call complete = client.get(maps + "?watch=true", ALICE);
      complete.awaitText("\"m99\"");
      Call slow = client.get(maps + "?watch=true", ALICE).pause();
      eventually().until(() -> slow.size() > 0);

      Signal.TERM.sendTo(usher.process());
      eventually().until(() -> !usher.admin().text("/v1/watches").contains(namespace));

      assertThat(types(complete)).hasSize(OBJECTS).containsOnly("ADDED");
      assertThat(types(slow.resume())).hasSizeLessThan(OBJECTS).endsWith("ADDED", "ERROR");
      assertThat(slow.text()).endsWith("\"code\":410}}\n");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRealInformerSyncsByStreamingList(Mode mode) throws IOException {
    String user = Cluster.uniqueName("informer");
    PLANE.pki().issue(user, user, "tenants");

    mode.kubectl(user)
        .withVariable("KUBE_FEATURE_WatchListClient", "true")
        .ok(
            "wait",
            "-n",
            namespace,
            "configmap/m7",
            "--for=jsonpath={.metadata.name}=m7",
            "--timeout=30s");

    Path audit = PLANE.workspace().file("audit.log");
    List<JsonNode> asked;
    try (Stream<String> lines = Files.lines(audit)) {
      asked =
          lines
              .filter(line -> line.contains('"' + user + '"') && line.endsWith("}"))
              .map(JsonMapper.shared()::readTree)
              .toList();
    }
    assertThat(asked).noneMatch(entry -> entry.path("verb").asString().equals("list"));
    assertThat(asked)
        .anyMatch(entry -> entry.path("requestURI").asString().contains("sendInitialEvents=true"));
  }

  @Test
  void aRuleForListsStopsAStreamingListAndSparesAnOpenOne() {
    UsherProcess usher = Mode.FRONT_PROXY.usher();
    String config = usher.config().toString();
    try (Peer client = Who.connect(PLANE, usher.url(), null)) {
      Call open = client.get(maps + STREAMING, ALICE);
      open.awaitText("initial-events-end");
      Command.run(
              Jar.usher(
                  "override",
                  "add",
                  "lists",
                  "--config",
                  config,
                  "--deny",
                  "--ttl",
                  "5m",
                  "--selector",
                  "verb=list,paged=false,namespace=" + namespace),
              new byte[0])
          .succeeded();
      try {
        assertThat(client.get(maps + STREAMING, ALICE).status()).isEqualTo(429);
        assertThat(
                client
                    .get(
                        maps
                            + "?watch=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan",
                        ALICE)
                    .status())
            .isEqualTo(200);
        ADMIN.create(maps, "{metadata: {name: later}}");
        open.awaitText("\"later\"");
        ADMIN.delete(maps + "/later");
      } finally {
        Command.run(Jar.usher("override", "remove", "lists", "--config", config), new byte[0])
            .succeeded();
      }
    }
  }

  private static List<String> types(Call watch) {
    return watch
        .text()
        .lines()
        .map(line -> JsonMapper.shared().readTree(line).path("type").asString())
        .toList();
  }
}
