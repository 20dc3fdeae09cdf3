package usher.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import usher.config.StateDir;
import usher.core.policy.FlowSchema;
import usher.core.policy.Policy;
import usher.core.policy.Subject;
import usher.files.credentials.Kubeconfig;
import usher.files.credentials.KubeconfigAccess;
import usher.proxy.upstream.ApiClient;
import usher.testing.Logs;

/** The faults that a real server is hard to bring to. */
class ClusterPolicyTest {
  private static final String LEVEL =
      """
      {"metadata": {"name": "l"}, "spec": {"type": "Limited", "fromTheFuture": 1,
       "limited": {"limitResponse": {"type": "Reject"}}}}
      """;

  @TempDir Path folder;
  private final Script server = new Script();
  private ClusterCache cache;
  private volatile Policy policy;

  private static String schema(String name) {
    return "{\"metadata\": {\"name\": \"%s\", \"annotations\": {\"é\": \"\"}}, \"spec\": {\"priorityLevelConfiguration\": {\"name\": \"l\"}}}"
        .formatted(name);
  }

  @BeforeEach
  void makeCache() throws IOException {
    Path kubeconfig =
        Files.writeString(
            folder.resolve("config"),
            "{contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: 'https://a'}}]}");
    cache =
        new ClusterCache(
            StateDir.open(folder),
            new KubeconfigAccess(
                new Kubeconfig(kubeconfig, Map.of()), "c", InstantSource.system()));
  }

  private ClusterPolicy follow() throws InterruptedException {
    ClusterPolicy informer =
        new ClusterPolicy(server, Duration.ofMillis(2), cache, fresh -> policy = fresh);
    Informer.readOnce(List.of(informer));
    informer.follow();
    return informer;
  }

  private List<String> schemas() {
    return policy.schemas().stream().map(FlowSchema::name).toList();
  }

  @Test
  void takesEventsHoweverTheyAreSplitAndListsAgainAfterAnError() throws Exception {
    try (ClusterPolicy informer = follow()) {
      await().until(() -> server.watcher != null);
      String events =
          "{\"type\": \"ADDED\", \"object\": %s}\n{\"type\": \"DELETED\", \"object\": %s}\n"
              .formatted(schema("b"), schema("a"));
      for (byte each : events.getBytes(UTF_8)) {
        server.watcher.onBytes(new byte[] {each});
      }
      await().until(() -> schemas().equals(List.of("exempt", "b", "catch-all")));

      server.schemas = schema("c");
      server.watcher.onBytes(
          "{\"type\": \"ERROR\", \"object\": {\"code\": 410}}\n".getBytes(UTF_8));
      await().until(() -> schemas().equals(List.of("exempt", "c", "catch-all")));
    }
  }

  @Test
  void whatALaterReleaseAddsCostsOnlyThePartThatHoldsIt() throws Exception {
    String later =
        """
        {"metadata": {"name": "later"}, "spec": {"priorityLevelConfiguration": {"name": "l"},
         "rules": [{"subjects": [{"kind": "Node"}, {"kind": "User", "user": {"name": "alice"}}],
                    "nonResourceRules": [{"verbs": ["teleport", "get"], "nonResourceURLs": ["*"]}]}]}},
        {"metadata": {"name": "odd"}, "spec": {"priorityLevelConfiguration": {"name": "l"},
         "distinguisherMethod": {"type": "ByMood"}}},
        """;
    server.schemas = later + schema("a");
    server.watchStatus = 403;
    try (Logs logs = new Logs();
        ClusterPolicy informer = follow()) {
      assertThat(schemas()).containsExactly("exempt", "a", "later", "catch-all");
      FlowSchema.Rule rule = policy.schemas().get(2).rules().get(0);
      assertThat(rule.subjects()).containsExactly(new Subject.Named("alice"));
      assertThat(rule.nonResourceRules().get(0).verbs()).contains("get");

      server.schemas = later + schema("b");
      await().until(() -> schemas().contains("b"));
      assertThat(logs.with("Ignoring the cluster's FlowSchema odd")).hasSize(1);
    }
  }

  @Test
  void pollsWhereItMayNotWatch() throws Exception {
    server.watchStatus = 403;
    try (ClusterPolicy informer = follow()) {
      server.schemas = schema("b");
      await().until(() -> schemas().contains("b"));
    }
  }

  @Test
  void aNewClustersEmptyListIsNoPolicy() throws Exception {
    server.schemas = "";
    try (ClusterPolicy informer = follow()) {
      assertThat(policy.schemas()).isEqualTo(Policy.builtIn().schemas());
    }
  }

  @Test
  void saysOnceThatTheServerIsDownAndOnceThatItRefuses() throws Exception {
    server.listStatus = 503;
    try (Logs logs = new Logs();
        ClusterPolicy informer = follow()) {
      await().until(() -> server.lists.get() > 10);
      server.listStatus = 403;
      await().until(() -> !logs.with("answered 403").isEmpty());
      int seen = server.lists.get();
      await().until(() -> server.lists.get() > seen + 4);
      server.listStatus = 200;
      await().until(() -> !logs.with("Following the cluster's policy").isEmpty());
      assertThat(logs.with("Cannot read")).hasSize(2);
    }
  }

  @Test
  void aDamagedCacheCostsOnlyTheFallback() throws Exception {
    follow().close();
    server.listStatus = 503;
    follow().close();
    assertThat(schemas()).contains("a");

    try (Stream<Path> files = Files.list(folder)) {
      Files.writeString(
          files.filter(file -> file.toString().endsWith("policy.json")).findAny().orElseThrow(),
          "{\"vers");
    }
    follow().close();
    assertThat(policy.schemas()).isEqualTo(Policy.builtIn().schemas());
  }

  private static final class Script implements ApiClient {
    final AtomicInteger lists = new AtomicInteger();
    volatile String schemas = schema("a");
    volatile int listStatus = 200;
    volatile int watchStatus = 200;
    volatile StreamListener watcher;

    @Override
    public CompletableFuture<Response> call(
        String method, String target, String json, Duration timeout) {
      lists.incrementAndGet();
      String list =
          "{\"metadata\": {\"resourceVersion\": \"7\"}, \"items\": [%s]}"
              .formatted(target.endsWith("flowschemas") ? schemas : LEVEL);
      return CompletableFuture.completedFuture(new Response(listStatus, list));
    }

    @Override
    public ApiClient.Stream stream(String target, StreamListener listener) {
      listener.onStatus(target.endsWith("&resourceVersion=7") ? watchStatus : 400);
      if (target.contains("flowschemas?watch=true")) {
        watcher = listener;
      }
      return () -> {};
    }
  }
}
