package usher.files;

import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * A place in a document, which may hold nothing. Asking it for the wrong type gives an error with
 * file, line and key. Only {@link #oneOf} and {@link #integer} quote the value in theirs.
 */
public final class Node {
  private static final Pattern WHOLE_NUMBER = Pattern.compile("[-+]?(0|[1-9][0-9]{0,17})(\\.0*)?");
  private static final Set<String> TRUE = Set.of("true", "yes", "on");
  private static final Set<String> FALSE = Set.of("false", "no", "off");

  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

  /** The folder is null for a text that is no file: a program wrote it, and lines mean nothing. */
  record Source(String name, @Nullable Path folder) {}

  private final Source source;
  private final String key;
  private final int line;
  private final org.snakeyaml.engine.v2.nodes.Node value;

  /** A mapping's, once they have been asked for. */
  private @Nullable Map<String, Node> entries;

  private @Nullable String repeatedKey;

  private Node(Source source, String key, int line, org.snakeyaml.engine.v2.nodes.Node value) {
    this.source = source;
    this.key = key;
    this.line = line;
    this.value = value;
  }

  static Node root(Source source, org.snakeyaml.engine.v2.nodes.Node value) {
    return new Node(source, "", lineOf(value), value);
  }

  static ScalarNode plain(String text) {
    return new ScalarNode(YamlReader.UNQUOTED, text, ScalarStyle.PLAIN);
  }

  public boolean isPresent() {
    return !(isPlain(value) && NULLS.contains(((ScalarNode) value).getValue()));
  }

  public boolean isList() {
    return value instanceof SequenceNode;
  }

  /** Whether a person wrote it, so that nothing has checked it yet. */
  public boolean isWritten() {
    return source.folder() != null;
  }

  public Node get(String name) throws BadInputException {
    Node child = entries().get(name);
    return child == null ? child(name, line, plain("")) : child;
  }

  public List<String> keys() throws BadInputException {
    return List.copyOf(entries().keySet());
  }

  /** For what a person wrote and a program passed on: checked as a file is, but with no lines. */
  public Node asWritten() {
    return new Node(new Source("", Path.of("")), "", line, value);
  }

  /** In what a person wrote, refuses any other key, and a key that is given twice. */
  public Node withKeys(String... known) throws BadInputException {
    for (String name : keys()) {
      if (isWritten() && !List.of(known).contains(name)) {
        throw get(name).problem("unknown key; " + Spelling.advice(name, List.of(known)));
      }
    }
    if (repeatedKey != null) {
      throw get(repeatedKey).problem("given twice");
    }
    return this;
  }

  /** A rule for what a person wrote. A program's own rules may be newer than usher's. */
  public void check(boolean holds, String problem) throws BadInputException {
    if (isWritten() && !holds) {
      throw problem(problem);
    }
  }

  public Node required() throws BadInputException {
    if (!isPresent()) {
      throw problem("required");
    }
    return this;
  }

  public List<Node> items() throws BadInputException {
    if (!isPresent()) {
      return List.of();
    }
    if (!(value instanceof SequenceNode sequence)) {
      throw problem("expected a list");
    }
    List<Node> items = new ArrayList<>();
    for (var item : sequence.getValue()) {
      items.add(new Node(source, key + "[" + items.size() + "]", lineOf(item), item));
    }
    return items;
  }

  /** Empty if nothing is there. */
  public String text() throws BadInputException {
    if (!isPresent()) {
      return "";
    }
    if (!(value instanceof ScalarNode scalar)) {
      throw problem("expected a single value, not a " + (isList() ? "list" : "mapping"));
    }
    if (isWritten() && scalar.getValue().indexOf(TextFiles.UNDECODABLE) >= 0) {
      throw problem("not UTF-8 or UTF-16 text; save the file as UTF-8");
    }
    return scalar.getValue();
  }

  public String requiredText() throws BadInputException {
    if (text().isEmpty()) {
      throw problem("required");
    }
    return text();
  }

  public List<String> texts() throws BadInputException {
    List<String> texts = new ArrayList<>();
    for (Node item : items()) {
      texts.add(item.text());
    }
    return List.copyOf(texts);
  }

  /** Makes a value from text. Its failures do not say where the text is from. */
  public interface Parser<T> {
    T parse(String text) throws BadInputException;
  }

  /** Parses text that is here or is named here, and gives a failure this place. */
  public <T> T parse(String text, Parser<T> parser) throws BadInputException {
    try {
      return parser.parse(text);
    } catch (BadInputException | IllegalArgumentException e) {
      throw problem(String.valueOf(e.getMessage()));
    }
  }

  public String oneOf(String... choices) throws BadInputException {
    if (!List.of(choices).contains(requiredText())) {
      throw problem(quoted() + " is not known; " + Spelling.advice(text(), List.of(choices)));
    }
    return text();
  }

  public int integer(int fallback, int min, int max) throws BadInputException {
    if (!isPresent()) {
      return fallback;
    }
    if (WHOLE_NUMBER.matcher(text()).matches()) {
      long number = new BigDecimal(text()).longValue();
      if (min <= number && number <= max) {
        return (int) number;
      }
    }
    throw problem("expected a whole number from " + min + " to " + max + ", not " + quoted());
  }

  /** False if nothing is there. Takes YAML 1.1's spellings too, as Kubernetes does. */
  public boolean flag() throws BadInputException {
    String word = text().toLowerCase(Locale.ROOT);
    if (isPresent() && !TRUE.contains(word) && !FALSE.contains(word)) {
      throw problem("expected true or false");
    }
    return TRUE.contains(word);
  }

  /** An absolute path. A relative one starts at the file's own folder. */
  public Path path() throws BadInputException {
    try {
      Path path = Path.of(requiredText());
      return (source.folder() == null ? path : source.folder().resolve(path)).toAbsolutePath();
    } catch (InvalidPathException e) {
      throw problem("not a path that this system and locale allow");
    }
  }

  /** A mapping as plain maps, lists, texts, numbers and booleans, without its nulls. */
  public Map<String, Object> toMap() throws BadInputException {
    Map<String, Object> plain = new LinkedHashMap<>();
    for (String name : keys()) {
      if (get(name).isPresent()) {
        plain.put(name, get(name).toPlain());
      }
    }
    return plain;
  }

  public Object toPlain() throws BadInputException {
    if (value instanceof MappingNode) {
      return toMap();
    }
    if (isList()) {
      List<Object> plain = new ArrayList<>();
      for (Node item : items()) {
        plain.add(item.toPlain());
      }
      return plain;
    }
    if (isPlain(value)) {
      String word = text().toLowerCase(Locale.ROOT);
      if (TRUE.contains(word) || FALSE.contains(word)) {
        return flag();
      }
      if (word.matches("-?(0|[1-9][0-9]{0,17})(\\.[0-9]{1,17})?")) {
        return new BigDecimal(word);
      }
    }
    return text();
  }

  /** The file and line. */
  public String location() {
    return source.folder() == null ? source.name() : source.name() + ":" + line;
  }

  public BadInputException problem(String message) {
    String where = source.name().isEmpty() ? "" : location() + ": ";
    return new BadInputException(where + (key.isEmpty() ? "" : shortened(key) + ": ") + message);
  }

  /** The value, fit for a message. */
  public String quoted() throws BadInputException {
    return '"' + shortened(text()) + '"';
  }

  private static String shortened(String text) {
    return text.length() <= 120 ? text : text.substring(0, 120) + "...";
  }

  /** Of repeated keys the last counts, as for kubectl. Merged keys give way to all before them. */
  private Map<String, Node> entries() throws BadInputException {
    if (entries != null) {
      return entries;
    }
    if (!(value instanceof MappingNode mapping)) {
      if (isPresent()) {
        throw problem("expected keys and values, as in \"key: value\"");
      }
      return Map.of();
    }
    Map<String, Node> found = new LinkedHashMap<>();
    List<Node> merged = new ArrayList<>();
    for (NodeTuple entry : mapping.getValue()) {
      Node inline = new Node(source, key, lineOf(entry.getKeyNode()), entry.getValueNode());
      if (!(entry.getKeyNode() instanceof ScalarNode name)) {
        throw inline.problem("a key must be text");
      } else if (name.isPlain() && name.getValue().equals("<<")) {
        merged.addAll(inline.isList() ? inline.items() : List.of(inline));
      } else if (found.put(name.getValue(), child(name.getValue(), inline.line, inline.value))
          != null) {
        repeatedKey = name.getValue();
      }
    }
    for (Node base : merged) {
      base.entries().forEach((name, at) -> found.putIfAbsent(name, child(name, at.line, at.value)));
    }
    entries = found;
    return found;
  }

  private Node child(String name, int at, org.snakeyaml.engine.v2.nodes.Node content) {
    return new Node(source, key.isEmpty() ? name : key + "." + name, at, content);
  }

  /** A scalar with quotes or {@code !!str} is text, whatever it looks like. */
  private static boolean isPlain(org.snakeyaml.engine.v2.nodes.Node node) {
    return node instanceof ScalarNode scalar && !scalar.getTag().equals(Tag.STR);
  }

  private static int lineOf(org.snakeyaml.engine.v2.nodes.Node node) {
    return node.getStartMark().map(mark -> mark.getLine() + 1).orElse(1);
  }
}
