package usher.cluster.replicas;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.config.OverrideDocuments;
import usher.core.override.Rule;
import usher.core.override.Spec;
import usher.files.BadInputException;
import usher.files.Documents;

/**
 * One Override in the cluster.
 *
 * @param rule null if its spec cannot be read, for the reason in {@code problem}
 */
record OverrideObject(JsonNode json, @Nullable Rule rule, String problem) {
  /** When a command added the rule. Its ttl runs from then, however late it reached the cluster. */
  private static final String ADDED_AT = "usher.internal/added-at";

  static OverrideObject of(JsonNode json) {
    OverrideObject unread = new OverrideObject(json, null, "");
    try {
      Spec spec = OverrideDocuments.specOf(Documents.of("", json).asWritten());
      return new OverrideObject(
          json, new Rule(unread.name(), spec, unread.createdAt(), Rule.CLUSTER), "");
    } catch (BadInputException e) {
      return new OverrideObject(json, null, e.getMessage());
    }
  }

  /** The object for a rule from the admin port. One that it replaces keeps its labels and such. */
  static JsonNode write(Rule rule, @Nullable OverrideObject replaced) {
    var json = JsonMapper.shared().valueToTree(OverrideDocuments.write(rule)).asObject();
    if (replaced == null) {
      json.withObject("metadata").remove("creationTimestamp");
    } else {
      json.set("metadata", replaced.json.path("metadata").deepCopy());
    }
    json.withObject("metadata")
        .withObject("annotations")
        .put(ADDED_AT, rule.createdAt().toString());
    return json;
  }

  String name() {
    return json.at("/metadata/name").asString("");
  }

  String resourceVersion() {
    return json.at("/metadata/resourceVersion").asString("");
  }

  boolean isMarkedValid() {
    return json.at("/status/conditions/0/status").asString("").equals("True");
  }

  boolean isByCommand() {
    return addedAt() != null;
  }

  Instant createdAt() {
    Instant addedAt = addedAt();
    return addedAt != null
        ? addedAt
        : Instant.parse(json.at("/metadata/creationTimestamp").asString());
  }

  private @Nullable Instant addedAt() {
    String text = json.at("/metadata/annotations").path(ADDED_AT).asString("");
    try {
      // A year of four digits leaves room to add any ttl.
      return text.matches("[0-9]{4}-.*") ? Instant.parse(text) : null;
    } catch (DateTimeParseException e) {
      return null;
    }
  }
}
