package usher.core.policy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/** One immutable set of schemas and levels, always with the mandatory ones. */
public final class Policy {
  private final List<FlowSchema> schemas;
  private final List<PriorityLevel> levels;
  private final FlowSchema catchAll;

  /** Supplies missing mandatory objects, and leaves out schemas whose level does not exist. */
  public Policy(Collection<FlowSchema> schemas, Collection<PriorityLevel> levels) {
    Map<String, PriorityLevel> levelsByName = new TreeMap<>();
    levels.forEach(level -> levelsByName.put(level.name(), level));
    BuiltInPolicy.MANDATORY_LEVELS.forEach(level -> levelsByName.putIfAbsent(level.name(), level));

    Map<String, FlowSchema> usable = new HashMap<>();
    for (FlowSchema schema : schemas) {
      if (levelsByName.containsKey(schema.priorityLevel())) {
        usable.put(schema.name(), schema);
      }
    }
    List<FlowSchema> ordered = new ArrayList<>(usable.values());
    ordered.sort(
        Comparator.comparingInt(FlowSchema::matchingPrecedence).thenComparing(FlowSchema::name));
    if (!usable.containsKey(BuiltInPolicy.EXEMPT.name())) {
      ordered.add(0, BuiltInPolicy.EXEMPT);
    }
    if (!usable.containsKey(BuiltInPolicy.CATCH_ALL.name())) {
      ordered.add(BuiltInPolicy.CATCH_ALL);
    }
    this.catchAll = usable.getOrDefault(BuiltInPolicy.CATCH_ALL.name(), BuiltInPolicy.CATCH_ALL);
    this.schemas = List.copyOf(ordered);
    this.levels = List.copyOf(levelsByName.values());
  }

  /** What a stock Kubernetes 1.34 server starts with. */
  public static Policy builtIn() {
    return new Policy(BuiltInPolicy.SCHEMAS, BuiltInPolicy.LEVELS);
  }

  /** In the order in which they are tried. */
  public List<FlowSchema> schemas() {
    return schemas;
  }

  /** By name. */
  public List<PriorityLevel> levels() {
    return levels;
  }

  public Flow classify(RequestInfo request, User user) {
    FlowSchema match = catchAll;
    for (FlowSchema schema : schemas) {
      if (schema.matches(request, user)) {
        match = schema;
        break;
      }
    }
    return new Flow(match.name(), match.distinguish(request, user), match.priorityLevel());
  }
}
