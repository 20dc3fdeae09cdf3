package usher.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import usher.core.policy.FlowSchema;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.files.BadInputException;
import usher.files.Documents;
import usher.files.Node;
import usher.files.Snapshot;

/** FlowSchemas and priority levels as they were given, before the mandatory ones are added. */
public record PolicyObjects(List<FlowSchema> schemas, List<PriorityLevel> levels) {
  private static final String SCHEMA = "FlowSchema";
  private static final String LEVEL = "PriorityLevelConfiguration";

  /** Reads files of such objects, as people write them or as kubectl prints them. */
  public static PolicyObjects load(List<Path> paths, Snapshot files) throws BadInputException {
    Collector objects = new Collector();
    for (Path path : paths) {
      int before = objects.locations.size();
      for (Node document : Documents.parse(path, files.read(path))) {
        objects.add(document, "");
      }
      // More likely the wrong file, or one that is being rewritten, than a wish to have no policy.
      if (objects.locations.size() == before) {
        throw new BadInputException(path + " holds no " + SCHEMA + " or " + LEVEL);
      }
    }
    return new PolicyObjects(List.copyOf(objects.schemas), List.copyOf(objects.levels));
  }

  public Policy policy() {
    return new Policy(schemas, levels);
  }

  /** Schemas that take no part in matching, because their level does not exist. */
  public List<FlowSchema> dangling() {
    List<FlowSchema> usable = policy().schemas();
    return schemas.stream().filter(schema -> !usable.contains(schema)).toList();
  }

  private static final class Collector {
    final List<FlowSchema> schemas = new ArrayList<>();
    final List<PriorityLevel> levels = new ArrayList<>();
    final Map<String, String> locations = new HashMap<>();

    /**
     * Whatever else a rendered manifest holds. A slip in only one of the two fields is an error.
     */
    private static boolean isOtherObject(Node object) throws BadInputException {
      String kind = object.get("kind").text();
      String version = object.get("apiVersion").text();
      return !kind.isEmpty()
          && !version.isEmpty()
          && !version.startsWith("flowcontrol.")
          && !kind.matches("(?i)(" + SCHEMA + "|" + LEVEL + ")?(List)?");
    }

    /** The items of a typed list have their kind implied. */
    void add(Node object, String impliedKind) throws BadInputException {
      if (object.isList()) {
        for (Node item : object.items()) {
          add(item, impliedKind);
        }
        return;
      }
      if (isOtherObject(object)) {
        return;
      }
      String kind =
          impliedKind.isEmpty() || object.get("kind").isPresent()
              ? object.get("kind").oneOf(SCHEMA, LEVEL, "List", SCHEMA + "List", LEVEL + "List")
              : impliedKind;
      object.withKeys("apiVersion", "kind", "metadata", "spec", "status", "items");
      if (kind.endsWith("List")) {
        for (Node item : object.get("items").items()) {
          add(item, kind.substring(0, kind.length() - "List".length()));
        }
        return;
      }
      if (impliedKind.isEmpty() || object.get("apiVersion").isPresent()) {
        object.get("apiVersion").oneOf("flowcontrol.apiserver.k8s.io/v1");
      }
      Node name = object.get("metadata").get("name");
      String earlier = locations.put(kind + "/" + name.requiredText(), name.location());
      if (earlier != null) {
        throw name.problem(kind + " " + name.quoted() + " is already defined at " + earlier);
      }
      if (kind.equals(SCHEMA)) {
        schemas.add(FlowSchemaReader.read(object));
      } else {
        levels.add(PriorityLevelReader.read(object));
      }
    }
  }
}
