package usher.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.core.policy.FlowSchema;
import usher.core.policy.PriorityLevel;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.files.Snapshot;

/** What is valid is left to {@link PolicyObjectsIT}, which asks a real server. */
class PolicyObjectsTest {
  private static final String SCHEMA =
      """
      apiVersion: flowcontrol.apiserver.k8s.io/v1
      kind: FlowSchema
      metadata: {name: a}
      spec: {priorityLevelConfiguration: {name: missing}}
      """;

  @TempDir Path folder;

  private PolicyObjects load(String text) throws IOException {
    return PolicyObjects.load(
        List.of(Files.writeString(folder.resolve("p.yaml"), text)), new Snapshot());
  }

  @Test
  void aRenderedManifestsOtherObjectsArePassedOverButNoSlipIs() throws IOException {
    String others =
        """
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {spec: x}}
      ---
      # Source: chart/templates/empty.yaml
      ---
      {apiVersion: v1, kind: List, items: [{apiVersion: apps/v1, kind: Deployment}]}
      ---
      {apiVersion: v1, kind: PodList, items: [{metadata: {name: p}}]}
      ---
      """;

    assertThat(load(others + SCHEMA + others).schemas()).isEqualTo(load(SCHEMA).schemas());
    assertThatThrownBy(() -> load(others)).hasMessageContaining("holds no FlowSchema");
    assertThatThrownBy(() -> load(SCHEMA + "---\n" + SCHEMA.replace("FlowSchema", "FlowShema")))
        .hasMessageContaining("FlowShema");
    assertThatThrownBy(() -> load(SCHEMA.replace("flowcontrol.apiserver.k8s.io/", "")))
        .hasMessageContaining("apiVersion");
  }

  @Test
  void theExampleSortsNodesFromTenants() throws Exception {
    PolicyObjects example = load(Files.readString(Path.of("../config/policy.yaml")));
    RequestInfo list = RequestInfo.parse("GET", "/api/v1/pods");
    assertThat(example.policy().classify(list, User.of("n", "system:nodes")).level())
        .isEqualTo("control-plane");
    assertThat(example.policy().classify(list, User.of("alice", User.AUTHENTICATED)).level())
        .isEqualTo("tenants");
    assertThat(example.levels())
        .contains(
            new PriorityLevel(
                "tenants", false, 100, 75, null, new PriorityLevel.Queuing(128, 6, 50)));
    assertThat(example.dangling()).isEmpty();
  }

  @Test
  void findsASchemaWithoutItsLevel() throws IOException {
    assertThat(load(SCHEMA).dangling()).extracting(FlowSchema::name).containsExactly("a");
  }

  @Test
  void refusesWhatCannotBeMeant() {
    assertThatThrownBy(() -> load(SCHEMA + "---\n" + SCHEMA))
        .hasMessageMatching(
            ".*p.yaml:8: metadata.name: FlowSchema \"a\" is already defined at .*p.yaml:3");
    assertThatThrownBy(() -> load(SCHEMA.replace("FlowSchema", "Flowschema")))
        .hasMessageEndingWith(
            "p.yaml:2: kind: \"Flowschema\" is not known; did you mean \"FlowSchema\"?");
    assertThatThrownBy(() -> load(SCHEMA.replace("/v1", "/v1beta3")))
        .hasMessageContaining("p.yaml:1: apiVersion");

    assertThatThrownBy(() -> load(SCHEMA + SCHEMA)).hasMessageContaining("given twice");
    assertThatThrownBy(() -> load("# nothing\n")).hasMessageContaining("holds no FlowSchema");
  }
}
