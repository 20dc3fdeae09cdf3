package usher.files;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** Turns YAML or JSON text into {@link Node}s. */
public final class Documents {
  public static final int MAX_DEPTH = 64;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();

  /** Where a space belongs, in text that was copied from a web page. */
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("(?m)(^[ -]*|:)\u00A0");

  private Documents() {}

  /** The documents of a file that a person wrote, without the empty ones. */
  public static List<Node> parse(Path file, String text) throws BadInputException {
    Node.Source source = new Node.Source(file.toString(), file.toAbsolutePath().getParent());
    List<Node> documents = new ArrayList<>();
    for (Value.At value : jsonOrYaml(file.toString(), text)) {
      if (!value.value().equals(Value.NOTHING)) {
        documents.add(new Node(source, "", value));
      }
    }
    return documents;
  }

  /** One JSON value that a program wrote. Unknown keys are no error in it. */
  public static Node parseJson(String origin, String text) throws BadInputException {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), text)) {
      if (parser.nextToken() != null) {
        return new Node(new Node.Source(origin, null), "", readJson(parser, 1));
      }
    } catch (JacksonException e) {
      // Its message would quote the text, which may hold a token.
    }
    throw new BadInputException(origin + " is not JSON");
  }

  /** JSON gets its own parser: YAML's refuses tabs, and several values in a row. */
  private static List<Value.At> jsonOrYaml(String file, String text) throws BadInputException {
    int jsonFailedAt = 0;
    if (text.stripLeading().startsWith("{")) {
      try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), text)) {
        try {
          List<Value.At> values = new ArrayList<>();
          while (parser.nextToken() != null) {
            values.add(readJson(parser, line(parser)));
          }
          return values;
        } catch (JacksonException e) {
          jsonFailedAt = parser.currentLocation().getLineNr();
        }
      }
    }
    try {
      return YamlReader.read(text);
    } catch (YamlReader.Malformed e) {
      Matcher invisible = NO_BREAK_SPACE.matcher(text);
      if (invisible.find()) {
        long line = text.substring(0, invisible.end()).lines().count();
        throw new BadInputException(
            file
                + ":"
                + line
                + ": a no-break space (U+00A0) is no space to YAML; type a plain one");
      }
      // The parser that got further has probably understood the author.
      throw new BadInputException(
          e.line >= jsonFailedAt
              ? file + ":" + e.line + ": " + e.getMessage()
              : file + ":" + jsonFailedAt + ": not valid JSON");
    }
  }

  private static Value.At readJson(JsonParser parser, int line) {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      Value.Mapping mapping = new Value.Mapping();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        String key = parser.currentName();
        int keyLine = line(parser);
        parser.nextToken();
        mapping.put(key, readJson(parser, keyLine));
      }
      return new Value.At(line, mapping);
    }
    if (token == JsonToken.START_ARRAY) {
      List<Value.At> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(readJson(parser, line(parser)));
      }
      return new Value.At(line, new Value.Sequence(items));
    }
    return new Value.At(
        line,
        token == JsonToken.VALUE_NULL
            ? Value.NOTHING
            : new Value.Scalar(parser.getString(), token == JsonToken.VALUE_STRING));
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }
}
