package usher.lab.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import usher.lab.ControlPlane;
import usher.lab.Ports;
import usher.testing.SharedCluster;

/** The generator's counts must be right before any figure that rests on them is. */
class GeneratorIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final ControlPlane plane = SharedCluster.get();
  private final String namespace = SharedCluster.namespace("generator");
  private final String configMaps = "/api/v1/namespaces/" + namespace + "/configmaps";
  @AutoClose private final LoadThread thread = new LoadThread("test");

  @Test
  void countsEveryEventOnMoreWatchesThanOneConnectionHolds() {
    Client alice = client(plane.url());
    Audience audience = new Audience(thread);
    audience.open(List.of(alice), 250, Request.get(configMaps + "?watch=true"));

    alice.sendAll(List.of(Request.create(configMaps, "{\"metadata\":{\"name\":\"a\"}}")));
    alice.sendAll(
        List.of(Request.touch(configMaps + "/a", 1), Request.touch(configMaps + "/a", 2)));

    await()
        .atMost(TIMEOUT)
        .until(audience::tally, new Audience.Tally(250, 750, 0, Map.of())::equals);
  }

  @Test
  void countsAWatchThatEndsOrErrsAsDropped() {
    Audience audience = new Audience(thread);
    List<Client> alice = List.of(client(plane.url()));
    audience.open(alice, 2, Request.get(configMaps + "?watch=true&timeoutSeconds=1"));
    // The cache of a new resource remembers nothing so old, and says so in an ERROR event.
    audience.open(alice, 1, Request.get(newResource() + "?watch=true&resourceVersion=1"));

    await()
        .atMost(TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(audience.tally().causes())
                    .isEqualTo(Map.of("watch ended", 2L, "ERROR event", 1L)));
  }

  @Test
  void countsFailuresByCause() {
    Flood flood = new Flood(thread);
    flood.add(client(plane.url()), Request.get(configMaps + "/missing"));
    flood.add(client(URI.create("https://127.0.0.1:" + Ports.free())), Request.get("/version"));

    await()
        .atMost(TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(flood.tally().failures())
                    .containsOnlyKeys("status 404", "connection lost"));
    assertThat(flood.tally().served()).isZero();
    assertThatThrownBy(() -> client(plane.url()).sendAll(List.of(Request.create(configMaps, "{}"))))
        .hasMessage("cannot create the objects: status 422");
  }

  @Test
  void keepsToItsScheduleAndAgesUnansweredRequests() {
    int port = Ports.free();
    try (StandIn unused =
        new StandIn(
            port, plane.pki().load("server"), (request, body) -> new CompletableFuture<>())) {
      long start = System.nanoTime();
      Client client = client(URI.create("https://127.0.0.1:" + port));
      Pacer pacer = Pacer.start(client, Duration.ofMillis(2), serial -> Request.get("/version"));

      List<Sample> samples =
          await()
              .atMost(TIMEOUT)
              .until(() -> pacer.between(start, System.nanoTime()), s -> s.size() > 150);

      assertThat(samples).noneMatch(Sample::finished);
      assertThat(samples.get(150).due() - samples.get(0).due()).isEqualTo(300_000_000);
      assertThat(samples.get(0).nanos()).isGreaterThanOrEqualTo(300_000_000);
    }
  }

  @Test
  void knowsTheServersOwnRefusals() {
    String flowControl = "/apis/flowcontrol.apiserver.k8s.io/v1";
    plane
        .admin()
        .create(
            flowControl + "/prioritylevelconfigurations",
            """
            metadata: {name: generator}
            spec:
              type: Limited
              limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}
            """);
    plane
        .admin()
        .create(
            flowControl + "/flowschemas",
            """
            metadata: {name: generator}
            spec:
              priorityLevelConfiguration: {name: generator}
              rules:
                - subjects: [{kind: User, user: {name: alice}}]
                  resourceRules: [{verbs: [list], apiGroups: [""], resources: [configmaps], namespaces: [%s]}]
            """
                .formatted(namespace));
    try {
      long start = System.nanoTime();
      Pacer pacer =
          Pacer.start(client(plane.url()), Duration.ofMillis(1), serial -> Request.get(configMaps));

      List<Sample> samples =
          await()
              .atMost(TIMEOUT)
              .until(
                  () -> pacer.between(start, System.nanoTime()),
                  all -> all.stream().anyMatch(sample -> sample.refusals() > 0));

      assertThat(samples).allMatch(sample -> sample.serverRefusals() == sample.refusals());
    } finally {
      plane.admin().delete(flowControl + "/flowschemas/generator");
      plane.admin().delete(flowControl + "/prioritylevelconfigurations/generator");
    }
  }

  private String newResource() {
    plane
        .admin()
        .create(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            """
            metadata: {name: gusts.generator.test}
            spec:
              group: generator.test
              scope: Cluster
              names: {kind: Gust, plural: gusts}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
            """);
    String gusts = "/apis/generator.test/v1/gusts";
    await().atMost(TIMEOUT).until(() -> plane.admin().answers(gusts + "?resourceVersion=0"));
    return gusts;
  }

  private Client client(URI url) {
    Target server = Target.of(url, plane.pki().authority().certificate());
    return new Client(thread, server, plane.pki().token("alice"), "test");
  }
}
