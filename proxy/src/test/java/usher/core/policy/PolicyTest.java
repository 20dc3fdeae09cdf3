package usher.core.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.testing.Requests.parse;
import static usher.testing.Requests.user;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import usher.core.policy.FlowSchema.NonResourceRule;
import usher.core.policy.FlowSchema.ResourceRule;
import usher.core.request.User;

class PolicyTest {
  private static final List<String> ANY = List.of("*");
  private static final String LEASE =
      "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/a";

  @ParameterizedTest
  @CsvSource({
    "root, system:masters, GET, /api/v1/pods, exempt, ''",
    "alice, devs, GET, /livez/ping, probes, ''",
    "alice, devs, HEAD, /livez, global-default, alice",
    "system:kube-scheduler, x, PUT, " + LEASE + ", system-leader-election, system:kube-scheduler",
    "system:kube-scheduler, x, PATCH, " + LEASE + ", kube-scheduler, kube-system",
    "system:node:a, system:nodes, PATCH, /api/v1/nodes/a/status, system-node-high, system:node:a",
    "system:node:a, system:nodes, GET, /api/v1/pods, system-nodes, system:node:a",
    "system:serviceaccount:kube-system:a, system:serviceaccounts, GET, /api/v1/pods, kube-system-service-accounts, ''",
    "system:serviceaccount:kube-systems:a, system:serviceaccounts, GET, /api, service-accounts, system:serviceaccount:kube-systems:a"
  })
  void classifiesAsAStockServerDoes(
      String name,
      String group,
      String method,
      String target,
      String schema,
      String distinguisher) {
    Flow flow = Policy.builtIn().classify(parse(method, target), user(name, group));

    assertThat(flow.schema()).isEqualTo(schema);
    assertThat(flow.distinguisher()).isEqualTo(distinguisher);
  }

  @ParameterizedTest
  @CsvSource({
    "/healthz, /healthz/etcd, true",
    "/healthz, /healthzx, false",
    "/healthz/*, /healthz, false",
    "/healthz/*, /healthz/a, true",
    "/, /version, true"
  })
  void matchesPathsByWholeSegments(String url, String path, boolean matches) {
    assertThat(new NonResourceRule(ANY, List.of(url)).matches(parse("GET", path)))
        .isEqualTo(matches);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/namespaces/a/pods/b, true",
    "/api/v1/namespaces/a/pods/b/status, false",
    "/api/v1/pods, false"
  })
  void aResourceCoversNeitherItsSubresourcesNorTheClusterScope(String target, boolean matches) {
    assertThat(
            new ResourceRule(ANY, ANY, List.of("pods"), ANY, false).matches(parse("GET", target)))
        .isEqualTo(matches);
  }

  @Test
  void skipsDanglingSchemasBreaksTiesByNameAndFallsBackOnCatchAll() {
    Policy policy =
        new Policy(
            List.of(
                schema("b", 5, "catch-all"),
                schema("a", 5, "catch-all"),
                schema("first", 2, "missing")),
            List.of());

    assertThat(policy.classify(parse("GET", "/x"), user("alice")).schema()).isEqualTo("a");
    assertThat(policy.classify(parse("GET", "/x"), user("alice", "system:masters")).level())
        .isEqualTo("exempt");
    assertThat(policy.classify(parse("GET", "/x"), User.of("groupless")).schema())
        .isEqualTo("catch-all");
  }

  private static FlowSchema schema(String name, int precedence, String level) {
    var rule =
        new FlowSchema.Rule(
            List.of(new Subject.Named("alice")), List.of(), List.of(new NonResourceRule(ANY, ANY)));
    return new FlowSchema(name, precedence, level, FlowSchema.Distinguisher.NONE, List.of(rule));
  }
}
