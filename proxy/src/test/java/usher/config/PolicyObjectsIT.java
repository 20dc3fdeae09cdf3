package usher.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import usher.core.policy.Policy;
import usher.files.BadInputException;
import usher.files.Snapshot;
import usher.lab.Api;
import usher.testing.Kubectl;
import usher.testing.SharedCluster;

/** The API server is the judge of what is valid, and of what the defaults are. */
class PolicyObjectsIT {
  private static final String SUBJECT = "subjects: [{kind: Group, group: {name: g}}]";
  private static final String ANY_URL =
      "nonResourceRules: [{verbs: ['*'], nonResourceURLs: ['*']}]";

  @TempDir Path folder;

  private PolicyObjects load(String text) throws IOException {
    return PolicyObjects.load(
        List.of(Files.writeString(folder.resolve("p.yaml"), text)), new Snapshot());
  }

  @Test
  void readsWhatKubectlPrints() throws IOException {
    Kubectl kubectl = new Kubectl(SharedCluster.get().kubeconfig("admin"));
    String kinds = "flowschemas,prioritylevelconfigurations";
    String raw = "/apis/flowcontrol.apiserver.k8s.io/v1/";
    for (String printed :
        List.of(
            kubectl.ok("get", kinds, "-o", "yaml", "--show-managed-fields"),
            kubectl.ok("get", kinds, "-o", "json"),
            kubectl.withVariable("KUBECTL_KYAML", "true").ok("get", kinds, "-o", "kyaml"),
            kubectl.ok("get", "--raw", raw + "flowschemas")
                + kubectl.ok("get", "--raw", raw + "prioritylevelconfigurations"))) {
      PolicyObjects objects = load(printed);
      assertThat(objects.levels()).containsAll(Policy.builtIn().levels());
      assertThat(objects.schemas()).containsAll(Policy.builtIn().schemas());
    }
  }

  @ParameterizedTest
  @MethodSource
  void agreesOnSchemas(String fields) throws IOException {
    agree("FlowSchema", "priorityLevelConfiguration: {name: l}, " + fields);
  }

  static Stream<String> agreesOnSchemas() {
    Stream<String> specs =
        Stream.of(
            "rules: []",
            "matchingPrecedence: 0",
            "matchingPrecedence: 1",
            "matchingPrecedence: 10000",
            "matchingPrecedence: 10001",
            "matchingPrecedence: -1",
            "matchingPrecedense: 5",
            "distinguisherMethod: {type: ByNamespace}",
            "distinguisherMethod: {type: ByGroup}",
            "distinguisherMethod: {}",
            "rules: [{" + SUBJECT + "}]",
            "rules: [{" + ANY_URL + "}]");
    Stream<String> subjects =
        Stream.of(
                "kind: User, user: {name: '*'}",
                "kind: User, user: {name: ''}",
                "kind: User, group: {name: g}",
                "kind: User, user: {name: u}, group: {name: g}",
                "kind: ServiceAccount, serviceAccount: {namespace: ns, name: '*'}",
                "kind: ServiceAccount, serviceAccount: {namespace: '*', name: a}",
                "kind: ServiceAccount, serviceAccount: {namespace: ns, name: A}")
            .map(subject -> "rules: [{subjects: [{" + subject + "}], " + ANY_URL + "}]");
    Stream<String> resources =
        Stream.of(
                "verbs: [get, proxy], apiGroups: [''], resources: [pods/log], clusterScope: true",
                "verbs: [post], apiGroups: [''], resources: [pods], clusterScope: true",
                "verbs: ['*', get], apiGroups: [''], resources: [pods], clusterScope: true",
                "verbs: [get], apiGroups: [], resources: [pods], clusterScope: true",
                "verbs: [get], apiGroups: [''], resources: ['*', pods], clusterScope: true",
                "verbs: [get], apiGroups: [''], resources: [pods]",
                "verbs: [get], apiGroups: [''], resources: [pods], namespaces: [a, b]",
                "verbs: [get], apiGroups: [''], resources: [pods], namespaces: [a, '*']",
                "verbs: [get], apiGroups: [''], resources: [pods], namespaces: [a.b]")
            .map(rule -> "rules: [{" + SUBJECT + ", resourceRules: [{" + rule + "}]}]");
    Stream<String> urls =
        Stream.of("/", "/*", "/a/*", "/a/", "a", "", "/a*", "/*/a", "/a//b", "//*", "/a b", "/a/**")
            .map(
                url ->
                    "rules: [{"
                        + SUBJECT
                        + ", nonResourceRules: [{verbs: [get], nonResourceURLs: ['"
                        + url
                        + "']}]}]");
    return Stream.of(specs, subjects, resources, urls).flatMap(cases -> cases);
  }

  @ParameterizedTest
  @MethodSource
  void agreesOnLevels(String spec) throws IOException {
    agree("PriorityLevelConfiguration", spec);
  }

  static Stream<String> agreesOnLevels() {
    String reject = "limitResponse: {type: Reject}";
    Stream<String> specs =
        Stream.of(
            "type: Exempt",
            "type: Limited",
            "type: Limited, exempt: {}, limited: {" + reject + "}");
    Stream<String> limited =
        Stream.of(
            reject,
            reject + ", nominalConcurrencyShares: 0, borrowingLimitPercent: 0",
            reject + ", nominalConcurrencyShares: -1",
            reject + ", lendablePercent: 100, borrowingLimitPercent: 500",
            reject + ", lendablePercent: 101",
            "lendablePercent: 1",
            "limitResponse: {type: Reject, queuing: {}}",
            "limitResponse: {type: Queue}");
    Stream<String> queuing =
        Stream.of(
                "",
                "queues: 0, handSize: 0, queueLengthLimit: 0",
                "queues: 4",
                "queues: 1, handSize: 1",
                "queues: 64, handSize: 10",
                "queues: 65, handSize: 10",
                "queues: 10000001, handSize: 1",
                "queueLengthLimit: -1")
            .map(shape -> "limitResponse: {type: Queue, queuing: {" + shape + "}}");
    return Stream.concat(
        specs,
        Stream.concat(limited, queuing).map(fields -> "type: Limited, limited: {" + fields + "}"));
  }

  private void agree(String kind, String spec) throws IOException {
    String object =
        "apiVersion: flowcontrol.apiserver.k8s.io/v1\nkind: %s\nmetadata: {name: trial}\nspec: {%s}\n"
            .formatted(kind, spec);
    Api admin = SharedCluster.get().admin();
    String target =
        "/apis/flowcontrol.apiserver.k8s.io/v1/"
            + kind.toLowerCase(Locale.ROOT)
            + "s?dryRun=All&fieldValidation=Strict";
    HttpResponse<String> verdict =
        admin.send(
            admin
                .request(target)
                .header("Content-Type", "application/yaml")
                .POST(BodyPublishers.ofString(object)));
    assertThat(verdict.statusCode()).as(verdict.body()).isIn(201, 400, 422);
    if (verdict.statusCode() == 201) {
      assertThat(load(object)).isEqualTo(load(verdict.body()));
    } else {
      assertThatThrownBy(() -> load(object), "%s", verdict.body())
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("p.yaml:4: spec");
    }
  }
}
