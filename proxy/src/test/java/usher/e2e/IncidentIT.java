package usher.e2e;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.eventually;

import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import usher.lab.Api;
import usher.lab.Child;
import usher.lab.ControlPlane;
import usher.lab.UsherProcess;
import usher.testing.Alongside;
import usher.testing.Command;
import usher.testing.Kubectl;
import usher.testing.Planes;

/** Follows docs/operations.md with the packaged jar. It stops its server, so it has its own. */
@Alongside
class IncidentIT {
  private static final String CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

  private static ControlPlane plane;
  private static UsherProcess usher;
  private static Child process;

  @BeforeAll
  static void start() {
    plane = Planes.start();
    eventually().until(() -> plane.admin().answers("/api/v1/namespaces/default"));
    for (int i = 0; i < 3; i++) {
      plane
          .admin()
          .create(
              CONFIG_MAPS,
              "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: %s}}"
                  .formatted(i, "x".repeat(100_000)));
    }
    usher = new UsherProcess(plane, Jar.command(), "");
    process = usher.process();
  }

  @AfterEach
  void removeRules() {
    for (var rule : usher.admin().get("/v1/overrides").get("items")) {
      usher.admin().delete("/v1/overrides/" + rule.at("/metadata/name").asString());
    }
  }

  @AfterAll
  static void stop() {
    process.close();
    plane.close();
  }

  @Test
  void aFloodFromSystemMastersIsFoundBlockedAndLetBackIn() throws Exception {
    Api flooder = through("admin");
    plane.pki().issue("on-call", "on-call", "system:masters");
    Kubectl onCall = new Kubectl(plane.pki().certificateKubeconfig(usher.url(), "on-call"));
    HttpResponse<Stream<String>> watch =
        flooder
            .client()
            .send(flooder.request(CONFIG_MAPS + "?watch=1").build(), BodyHandlers.ofLines());
    // This fails if the body ends in any way but cleanly.
    CompletableFuture<Long> events = new CompletableFuture<>();
    events.completeAsync(() -> watch.body().count(), task -> new Thread(task).start());
    CompletableFuture<HttpResponse<String>> refusal = new CompletableFuture<>();
    for (int i = 0; i < 4; i++) {
      flood(flooder, refusal);
    }

    try {
      onCall.ok("get", "namespaces");
      assertThat(usher("top").lines().toList().get(1))
          .startsWith("admin ")
          .contains("list configmaps");
      assertThat(usher("override add stop-flood --users admin --deny --ttl 10s --dry-run"))
          .containsPattern("admin .* list configmaps")
          .doesNotContain("on-call");
      assertThat(refusal).isNotDone();

      usher("override add stop-flood --users admin --deny --ttl 10s");
      assertRefusedBy("stop-flood", refusal.get(60, SECONDS));
    } finally {
      refusal.cancel(false);
    }
    Instant expiry =
        Instant.parse(
            usher.admin().get("/v1/overrides/stop-flood").at("/status/expiresAt").asString());
    assertThat(events.get(60, SECONDS)).isEqualTo(3);
    assertThat(onCall.ok("get", "configmaps")).contains("c0");

    process.close();
    process =
        Child.start(
            "usher", Jar.usher("serve", "--config", usher.config().toString()), process.log());
    process.awaitReady(Duration.ofMinutes(1), () -> usher.admin().answers("/readyz"));

    // However long the restart took, nothing may pass before the first expiry.
    eventually().until(() -> flooder.answers(CONFIG_MAPS + "/c0"));
    assertThat(Instant.now()).isAfterOrEqualTo(expiry);
    assertThat(usher.admin().get("/v1/overrides").get("items")).isEmpty();
    assertThat(Files.readString(process.log()))
        .contains("Override stop-flood is in force until " + expiry);
  }

  @Test
  void aRuleIsAddedWhileTheServerIsStopped() {
    plane.stopServer();
    try {
      usher("override add stop-bob --users bob --deny --ttl 30m");
      assertThat(usher.admin().text("/v1/explain?target=/api/v1/pods&user=bob"))
          .contains("stop-bob");
    } finally {
      plane.startServer();
    }
    eventually().until(() -> through("alice").answers(CONFIG_MAPS));
    eventually().untilAsserted(() -> assertRefusedBy("stop-bob", get("bob", CONFIG_MAPS)));
    assertRefusedBy("stop-bob", get("bob", "/api/v1/namespaces/default/pods/p/log"));
    assertThat(get("bob", "/readyz").statusCode()).isEqualTo(200);
    assertThat(usher.admin().text("/metrics"))
        .contains("{flow_schema=\"\",priority_level=\"\",reason=\"override\",} 1.0");
  }

  @Test
  void aRuleOnUnpagedListsLetsPagedOnesPass() {
    Command add =
        run(
            "override add page-please --selector user=mallory,paged=false,verb=list --deny --ttl 30m");
    add.succeeded();
    assertThat(add.err()).contains("refuses informers' first lists");

    assertRefusedBy("page-please", get("mallory", CONFIG_MAPS));
    assertRefusedBy("page-please", get("mallory", CONFIG_MAPS + "?limit=500&resourceVersion=0"));
    assertThat(get("mallory", CONFIG_MAPS + "?limit=500").statusCode()).isEqualTo(200);
    assertThat(get("mallory", CONFIG_MAPS + "/c0").statusCode()).isEqualTo(200);
    assertThat(get("alice", CONFIG_MAPS).statusCode()).isEqualTo(200);
  }

  /** Lists again and again, until one is not served. */
  private static void flood(Api api, CompletableFuture<HttpResponse<String>> refusal) {
    api.client()
        .sendAsync(api.request(CONFIG_MAPS).build(), BodyHandlers.ofString())
        .whenCompleteAsync(
            (response, failure) -> {
              if (failure != null) {
                refusal.completeExceptionally(failure);
              } else if (response.statusCode() != 200) {
                refusal.complete(response);
              } else if (!refusal.isDone()) {
                flood(api, refusal);
              }
            });
  }

  private static void assertRefusedBy(String rule, HttpResponse<String> response) {
    assertThat(response.statusCode()).isEqualTo(429);
    assertThat(response.headers().firstValue("Retry-After")).isPresent();
    assertThat(response.body()).contains("(override, rule \\\"" + rule + "\\\"");
  }

  private static HttpResponse<String> get(String user, String target) {
    return through(user).send(through(user).request(target));
  }

  private static Api through(String user) {
    return plane.pki().api(usher.url(), user);
  }

  private static String usher(String line) {
    return run(line).succeeded();
  }

  private static Command run(String line) {
    List<String> arguments = new ArrayList<>(List.of(line.split(" ", -1)));
    arguments.add("--config=" + usher.config());
    return Command.run(Jar.usher(arguments.toArray(String[]::new)), new byte[0]);
  }
}
