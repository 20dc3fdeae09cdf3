package usher.files;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.resolver.ScalarResolver;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;
import org.snakeyaml.engine.v2.schema.Schema;

/**
 * Has snakeyaml-engine compose a file's documents, within limits that the library lacks. The limits
 * count an alias as all that it stands for, so whoever walks the result does bounded work.
 */
final class YamlReader {
  static final Tag UNQUOTED = new Tag("?");

  private static final int MAX_DEPTH = 64;
  private static final int MAX_VALUES = 500_000;
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("([-\\w]++:)?\\u00A0");
  private static final Pattern JAVASCRIPT_COMMENT = Pattern.compile("/[/*]\\S*+\\s");

  /** Leaves unquoted scalars without a type, since that depends on the key that holds them. */
  private static final Schema UNTYPED =
      new FailsafeSchema() {
        @Override
        public ScalarResolver getScalarResolver() {
          return (value, plain) -> plain ? UNQUOTED : Tag.STR;
        }
      };

  private final String file;
  private int line = 1;
  private int valuesParsed;
  private int valuesExpanded;

  YamlReader(String file) {
    this.file = file;
  }

  /** No message quotes the text, which may hold a token. */
  List<Node> read(String text) throws BadInputException {
    try {
      List<Node> documents = new ArrayList<>();
      composer(text).forEachRemaining(documents::add);
      documents.forEach(document -> expand(document, 1));
      return documents;
    } catch (Refused e) {
      throw problem(String.valueOf(e.getMessage()));
    } catch (MarkedYamlEngineException e) {
      // A key that lacks its colon is noticed only at the next token.
      noteLine(e.getProblem().contains("expected ':'") ? e.getContextMark() : e.getProblemMark());
      throw problem("not valid YAML or JSON: " + withoutQuotation(e.getProblem()));
    } catch (ReaderException e) {
      line = (int) text.substring(0, text.indexOf(e.getCodePoint()) + 1).lines().count();
      throw problem("not text: it holds the control character U+%04X".formatted(e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw problem("not valid YAML or JSON");
    }
  }

  private Composer composer(String text) {
    LoadSettings settings =
        LoadSettings.builder()
            .setSchema(UNTYPED)
            .setAllowNonScalarKeys(true)
            .setCodePointLimit(TextFiles.MAX_BYTES)
            .setMaxAliasesForCollections(MAX_VALUES)
            // With one buffer for all, a long scalar is not copied again at each refill.
            .setBufferSize(text.length() + 1)
            .build();
    // Checked during the parse too, since composing alone could exhaust the stack or the heap.
    return new Composer(
        settings,
        new ParserImpl(settings, new StreamReader(settings, text)) {
          private int depth;

          @Override
          public Event next() {
            Event event = super.next();
            noteLine(event.getStartMark());
            if (event instanceof NodeEvent) {
              checkLimits(++valuesParsed, depth + 1);
            }
            if (event instanceof ScalarEvent scalar && scalar.isPlain()) {
              checkUnquoted(scalar.getValue());
            }
            if (event instanceof CollectionStartEvent) {
              depth++;
            } else if (event instanceof CollectionEndEvent) {
              depth--;
            }
            return event;
          }
        });
  }

  private void expand(Node node, int depth) {
    noteLine(node.getStartMark());
    checkLimits(++valuesExpanded, depth);
    if (node instanceof SequenceNode sequence) {
      sequence.getValue().forEach(item -> expand(item, depth + 1));
    } else if (node instanceof MappingNode mapping) {
      for (NodeTuple entry : mapping.getValue()) {
        expand(entry.getKeyNode(), depth + 1);
        expand(entry.getValueNode(), depth + 1);
      }
    }
  }

  private static void checkLimits(int values, int depth) {
    if (depth > MAX_DEPTH) {
      throw new Refused("nested more than " + MAX_DEPTH + " deep");
    }
    if (values > MAX_VALUES) {
      throw new Refused("more than " + MAX_VALUES + " values, with aliases written out");
    }
  }

  /** Slips that YAML would take for a part of a key or a value. */
  private static void checkUnquoted(String text) {
    if (JAVASCRIPT_COMMENT.matcher(text).lookingAt()) {
      throw new Refused("a comment starts with #");
    }
    if (NO_BREAK_SPACE.matcher(text).lookingAt()) {
      throw new Refused("a no-break space (U+00A0) is no space to YAML; type a plain one");
    }
  }

  private static String withoutQuotation(String problem) {
    return problem
        .replaceAll("\\s+", " ")
        .replaceAll("undefined alias.*", "an alias with no anchor; quote text that starts with *")
        .replaceAll("( !|, but found:|\\. \\(Do not use [^\\\\]).*", "")
        .replaceAll(".*\\(TAB\\).*", "a tab cannot stand here; type spaces");
  }

  private void noteLine(Optional<Mark> mark) {
    mark.ifPresent(place -> line = place.getLine() + 1);
  }

  private BadInputException problem(String message) {
    return new BadInputException(file + ":" + line + ": " + message);
  }

  private static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    Refused(String message) {
      super(message);
    }
  }
}
