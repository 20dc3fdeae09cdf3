package usher.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.config.FlowSchemaReader;
import usher.config.PolicyObjects;
import usher.config.PriorityLevelReader;
import usher.core.policy.FlowSchema;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.files.Node;
import usher.proxy.upstream.ApiClient;

/** The cluster's FlowSchemas and priority levels. */
public final class ClusterPolicy extends Informer {
  public static final String GROUP = "/apis/flowcontrol.apiserver.k8s.io/v1/";
  private static final String CACHED_AS = "policy";

  private final ClusterCache cache;
  private final Consumer<Policy> listener;
  private List<Node> schemas = List.of();
  private List<Node> levels = List.of();
  private @Nullable PolicyObjects inForce;

  /** Gives the listener the cached or built-in policy at once, and later each change. */
  public ClusterPolicy(ApiClient api, ClusterCache cache, Consumer<Policy> listener) {
    this(api, Reflector.PAUSE, cache, listener);
  }

  ClusterPolicy(ApiClient api, Duration pause, ClusterCache cache, Consumer<Policy> listener) {
    super("policy");
    this.cache = cache;
    this.listener = listener;
    this.inForce =
        cache
            .load(
                CACHED_AS,
                stored ->
                    parse(stored.get("flowSchemas").items(), stored.get("priorityLevels").items()))
            .orElse(null);
    listener.accept(inForce == null ? Policy.builtIn() : inForce.policy());
    source(api, pause, GROUP + "flowschemas", objects -> take(some(objects), levels));
    source(
        api, pause, GROUP + "prioritylevelconfigurations", objects -> take(schemas, some(objects)));
  }

  @Override
  String fallback() {
    return inForce == null ? "using the built-in policy" : "using the last one seen";
  }

  /** A server always has its mandatory objects, except in the first moments of a new cluster. */
  private static List<Node> some(List<Node> objects) throws IOException {
    if (objects.isEmpty()) {
      throw new IOException("it has none yet");
    }
    return objects;
  }

  private void take(List<Node> newSchemas, List<Node> newLevels) throws IOException {
    PolicyObjects fresh = parse(newSchemas, newLevels);
    schemas = newSchemas;
    levels = newLevels;
    if (schemas.isEmpty() || levels.isEmpty()) {
      return;
    }
    if (!fresh.equals(inForce)) {
      inForce = fresh;
      listener.accept(fresh.policy());
    }
    cache.store(
        CACHED_AS,
        new TreeMap<>(
            Map.of("flowSchemas", essentials(schemas), "priorityLevels", essentials(levels))));
  }

  public static PolicyObjects parse(List<Node> schemaObjects, List<Node> levelObjects)
      throws IOException {
    List<FlowSchema> schemas = new ArrayList<>();
    for (Node object : schemaObjects) {
      schemas.add(FlowSchemaReader.read(object));
    }
    List<PriorityLevel> levels = new ArrayList<>();
    for (Node object : levelObjects) {
      levels.add(PriorityLevelReader.read(object));
    }
    return new PolicyObjects(schemas, levels);
  }

  private static List<Object> essentials(List<Node> objects) throws IOException {
    List<Object> plain = new ArrayList<>();
    for (Node object : objects) {
      Map<String, Object> metadata = Map.of("name", object.get("metadata").get("name").text());
      plain.add(new TreeMap<>(Map.of("metadata", metadata, "spec", object.get("spec").toMap())));
    }
    return plain;
  }
}
