package usher.files;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/**
 * Builds values from a YAML parser's events, with anchors and merge keys. Both limits count an
 * alias as all that it stands for, so whoever walks the result does bounded work.
 */
final class YamlReader {
  static final int MAX_VALUES = 500_000;

  private static final long MAX_CHARS_PARSED_AGAIN = 4L * TextFiles.MAX_BYTES;
  private static final Pattern TAB_AND_BLANKS = Pattern.compile("\t[ \t]*+");
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
  private static final Value MERGE_KEY = new Value.Scalar("<<", false);

  /** The message never quotes the text, which may hold a token. */
  static final class Malformed extends Exception {
    private static final long serialVersionUID = 1;
    final int line;

    Malformed(int line, String message) {
      super(message);
      this.line = line;
    }
  }

  private record Anchored(Value value, int size, int height) {}

  private final Parser parser;
  private final Map<String, Anchored> anchors = new HashMap<>();
  private int values;
  private int deepest;
  private int line = 1;

  private YamlReader(String text) {
    // With one buffer for the whole text, a long scalar is not copied again for each refill.
    LoadSettings settings =
        LoadSettings.builder()
            .setCodePointLimit(TextFiles.MAX_BYTES)
            .setBufferSize(text.length() + 1)
            .build();
    parser = new ParserImpl(settings, new StreamReader(settings, text));
  }

  /**
   * YAML and kubectl allow a tab between tokens, but this parser stops at most. Only it knows which
   * tabs are outside values, so each that it stops at becomes a space and it is asked again.
   */
  static List<Value.At> read(String original) throws Malformed {
    StringBuilder text = new StringBuilder(original);
    for (long parsed = 0; ; parsed += text.length()) {
      try {
        return readStrictly(text.toString());
      } catch (Malformed e) {
        if (!(e.getCause() instanceof MarkedYamlEngineException marked)
            || parsed > MAX_CHARS_PARSED_AGAIN
            || !blankSeparatingTab(text, marked.getProblemMark().map(Mark::getIndex).orElse(0))) {
          throw e;
        }
      }
    }
  }

  /** A tab that indents stays an error: its width would be a guess. */
  private static boolean blankSeparatingTab(StringBuilder text, int codePoints) {
    int at = text.offsetByCodePoints(0, codePoints);
    Matcher blanks = TAB_AND_BLANKS.matcher(text).region(at, text.length());
    if (!blanks.lookingAt()) {
      return false;
    }
    boolean indents = text.substring(text.lastIndexOf("\n", at) + 1, at).isBlank();
    int end = blanks.end();
    if (indents && end < text.length() && "#\r\n".indexOf(text.charAt(end)) < 0) {
      return false;
    }
    text.replace(at, end, " ".repeat(end - at));
    return true;
  }

  private static List<Value.At> readStrictly(String text) throws Malformed {
    YamlReader reader = new YamlReader(text);
    try {
      return reader.documents();
    } catch (MarkedYamlEngineException e) {
      int line = e.getProblemMark().map(Mark::getLine).orElse(reader.line - 1) + 1;
      String problem =
          e.getProblem()
              .replaceAll("\\s+", " ")
              .replaceAll("( !|, but found:|\\. \\(Do not use [^\\\\]).*", "");
      Malformed malformed = new Malformed(line, "not valid YAML: " + problem);
      malformed.initCause(e);
      throw malformed;
    } catch (ReaderException e) {
      int at = Math.max(0, text.indexOf(e.getCodePoint()));
      throw new Malformed(
          (int) text.substring(0, at + 1).lines().count(),
          String.format("not valid YAML: it holds the control character U+%04X", e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw new Malformed(reader.line, "not valid YAML");
    }
  }

  private List<Value.At> documents() throws Malformed {
    List<Value.At> documents = new ArrayList<>();
    while (parser.hasNext()) {
      if (parser.next().getEventId() == Event.ID.DocumentStart) {
        documents.add(value(1));
      }
    }
    return documents;
  }

  private Value.At value(int depth) throws Malformed {
    NodeEvent event = (NodeEvent) parser.next();
    int start = event.getStartMark().map(Mark::getLine).orElse(0) + 1;
    line = start;
    if (event instanceof AliasEvent alias) {
      Anchored anchored = anchors.get(alias.getAlias().getValue());
      if (anchored == null) {
        throw new Malformed(
            start, "this alias has no anchor before it; quote text that starts with *");
      }
      count(anchored.size(), depth + anchored.height());
      return new Value.At(start, anchored.value());
    }
    int valuesBefore = values;
    int deepestBefore = deepest;
    deepest = 0;
    count(1, depth);
    Value value =
        event instanceof ScalarEvent scalar
            ? scalar(scalar)
            : event.getEventId() == Event.ID.SequenceStart ? sequence(depth) : mapping(depth);
    if (event.getAnchor().isPresent()) {
      anchors.put(
          event.getAnchor().get().getValue(),
          new Anchored(value, values - valuesBefore, deepest - depth));
    }
    deepest = Math.max(deepest, deepestBefore);
    return new Value.At(start, value);
  }

  private void count(int size, int depth) throws Malformed {
    values += size;
    deepest = Math.max(deepest, depth);
    if (depth > Documents.MAX_DEPTH) {
      throw new Malformed(line, "nested more than " + Documents.MAX_DEPTH + " deep");
    }
    if (values > MAX_VALUES) {
      throw new Malformed(line, "more than " + MAX_VALUES + " values, with aliases written out");
    }
  }

  private static Value scalar(ScalarEvent event) {
    boolean quoted = !event.isPlain() || event.getTag().orElse("").endsWith(":str");
    return !quoted && NULLS.contains(event.getValue())
        ? Value.NOTHING
        : new Value.Scalar(event.getValue(), quoted);
  }

  private Value sequence(int depth) throws Malformed {
    List<Value.At> items = new ArrayList<>();
    while (!parser.checkEvent(Event.ID.SequenceEnd)) {
      items.add(value(depth + 1));
    }
    parser.next();
    return new Value.Sequence(items);
  }

  private Value mapping(int depth) throws Malformed {
    Value.Mapping mapping = new Value.Mapping();
    List<Value.At> merged = new ArrayList<>();
    while (!parser.checkEvent(Event.ID.MappingEnd)) {
      Value.At key = value(depth + 1);
      Value.At value = value(depth + 1);
      if (key.value().equals(MERGE_KEY)) {
        merged.addAll(value.value() instanceof Value.Sequence list ? list.items() : List.of(value));
      } else if (key.value() instanceof Value.Scalar name) {
        mapping.put(name.text(), new Value.At(key.line(), value.value()));
      } else {
        throw new Malformed(key.line(), "a key must be text");
      }
    }
    parser.next();
    for (Value.At other : merged) {
      if (!(other.value() instanceof Value.Mapping base)) {
        throw new Malformed(other.line(), "<< needs a mapping, or a list of them");
      }
      base.entries.forEach(mapping.entries::putIfAbsent);
    }
    return mapping;
  }
}
