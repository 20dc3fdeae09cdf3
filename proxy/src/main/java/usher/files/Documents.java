package usher.files;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Turns YAML or JSON into {@link Node}s. */
public final class Documents {
  /** kubectl and jq print JSON objects one after another, which YAML takes only as documents. */
  private static final Pattern BETWEEN_OBJECTS = Pattern.compile("}\\s*[\\r\\n](?=\\{)");

  private Documents() {}

  /** The documents of a file that a person wrote, without the empty ones. JSON is YAML too. */
  public static List<Node> parse(Path file, String text) throws BadInputException {
    Node.Source source = new Node.Source(file.toString(), file.toAbsolutePath().getParent());
    return new YamlReader(file.toString())
        .read(BETWEEN_OBJECTS.matcher(text).replaceAll("$0--- ")).stream()
            .map(root -> Node.root(source, root))
            .filter(Node::isPresent)
            .toList();
  }

  /** One JSON value that a program wrote. Unknown keys are no error in it. */
  public static Node parseJson(String origin, String text) throws BadInputException {
    return of(origin, readTree(origin, text));
  }

  /** The same, for JSON that has been parsed. */
  public static Node of(String origin, JsonNode json) {
    return Node.root(new Node.Source(origin, null), asYaml(json));
  }

  /** For JSON that is kept or passed on whole. */
  public static JsonNode readTree(String origin, String text) throws BadInputException {
    try {
      return JsonMapper.shared().readValue(text, JsonNode.class);
    } catch (JacksonException e) {
      // Its message would quote the text, which may hold a token.
      throw new BadInputException(origin + " is not JSON");
    }
  }

  private static org.snakeyaml.engine.v2.nodes.Node asYaml(JsonNode json) {
    if (json.isObject()) {
      List<NodeTuple> entries = new ArrayList<>();
      json.forEachEntry((key, value) -> entries.add(new NodeTuple(text(key), asYaml(value))));
      return new MappingNode(Tag.MAP, entries, FlowStyle.FLOW);
    }
    if (json.isArray()) {
      return new SequenceNode(
          Tag.SEQ, json.valueStream().map(Documents::asYaml).toList(), FlowStyle.FLOW);
    }
    return json.isString() ? text(json.asString()) : Node.plain(json.toString());
  }

  private static ScalarNode text(String value) {
    return new ScalarNode(Tag.STR, value, ScalarStyle.DOUBLE_QUOTED);
  }
}
