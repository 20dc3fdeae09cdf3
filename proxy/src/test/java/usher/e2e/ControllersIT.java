package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.eventually;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import usher.lab.Child;
import usher.testing.Kubectl;

/** kube-controller-manager and kube-scheduler, with leader election, through usher. */
class ControllersIT {
  private static final String LEASES =
      "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/";
  private static final List<String> LEADERS = List.of("kube-controller-manager", "kube-scheduler");

  @ParameterizedTest
  @EnumSource
  void aDeploymentBecomesScheduledPods(Mode mode) {
    String name = Cluster.namespace("web");
    ADMIN.create(
        "/api/v1/nodes",
        """
        metadata: {name: %s, labels: {pool: %s}}
        status: {capacity: {pods: "10"}, allocatable: {pods: "10"}}
        """
            .formatted(name, name));
    Kubectl kubectl = mode.kubectl("alice");

    try (Child manager =
            Components.controllerManager(mode, "--leader-elect", "--kube-api-qps=200");
        Child scheduler = Components.start("kube-scheduler", mode, List.of("--leader-elect"))) {
      kubectl.apply(
          """
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web, namespace: %s}
          spec:
            replicas: 3
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                nodeSelector: {pool: %s}
                tolerations: [{operator: Exists}]
                containers: [{name: main, image: none}]
          """
              .formatted(name, name));

      eventually()
          .failFast(() -> List.of(manager, scheduler).forEach(Child::requireAlive))
          .untilAsserted(() -> assertThat(nodesOfPods(name)).containsExactly(name, name, name));
      for (String leader : LEADERS) {
        JsonNode held = ADMIN.get(LEASES + leader).path("spec");
        JsonNode renewed =
            eventually()
                .until(
                    () -> ADMIN.get(LEASES + leader).path("spec"),
                    lease -> !lease.path("renewTime").equals(held.path("renewTime")));
        assertThat(renewed.path("holderIdentity")).isEqualTo(held.path("holderIdentity"));
      }
      assertThat(mode.usher().admin().text("/metrics"))
          .containsPattern("usher_dispatched_requests_total\\{[^}]*leader-election[^}]*} [1-9]");
    } finally {
      // So that the next leaders need not wait for these leases to expire.
      LEADERS.forEach(leader -> ADMIN.send(ADMIN.request(LEASES + leader).DELETE()));
      ADMIN.delete("/api/v1/nodes/" + name);
    }
  }

  private static List<String> nodesOfPods(String namespace) {
    return ADMIN
        .get("/api/v1/namespaces/" + namespace + "/pods")
        .path("items")
        .valueStream()
        .map(pod -> pod.at("/spec/nodeName").asString(""))
        .toList();
  }
}
