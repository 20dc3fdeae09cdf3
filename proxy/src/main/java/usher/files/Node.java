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

/**
 * A place in a document, which may hold nothing. Asking it for the wrong type gives an error with
 * file, line and key. Only {@link #oneOf} and {@link #integer} quote the value in theirs.
 */
public final class Node {
  private static final Pattern WHOLE_NUMBER = Pattern.compile("[-+]?(0|[1-9][0-9]{0,17})(\\.0*)?");
  private static final Set<String> TRUE = Set.of("true", "yes", "on");
  private static final Set<String> FALSE = Set.of("false", "no", "off");

  /** The folder is null for a text that is no file: a program wrote it, and lines mean nothing. */
  record Source(String name, @Nullable Path folder) {}

  private final Source source;
  private final String key;
  private final int line;
  private final Value value;

  Node(Source source, String key, Value.At at) {
    this.source = source;
    this.key = key;
    this.line = at.line();
    this.value = at.value();
  }

  public boolean isPresent() {
    return !value.equals(Value.NOTHING);
  }

  public boolean isList() {
    return value instanceof Value.Sequence;
  }

  public Node get(String name) throws BadInputException {
    Value.At child = mapping().entries.get(name);
    return new Node(
        source,
        key.isEmpty() ? name : key + "." + name,
        child == null ? new Value.At(line, Value.NOTHING) : child);
  }

  public List<String> keys() throws BadInputException {
    return List.copyOf(mapping().entries.keySet());
  }

  /** For what a person wrote and a program only passed on: its keys are checked as a file's are. */
  public Node asWritten() {
    return new Node(new Source(source.name(), Path.of("")), "", new Value.At(line, value));
  }

  /** In a file, refuses any other key, and a key that is given twice. */
  public Node withKeys(String... known) throws BadInputException {
    Value.Mapping mapping = mapping();
    if (source.folder() == null) {
      return this;
    }
    for (String name : mapping.entries.keySet()) {
      if (!List.of(known).contains(name)) {
        throw get(name).problem("unknown key; " + Spelling.advice(name, List.of(known)));
      }
    }
    if (mapping.repeated != null) {
      throw get(mapping.repeated).problem("given twice");
    }
    return this;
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
    if (!(value instanceof Value.Sequence sequence)) {
      throw problem("expected a list");
    }
    List<Node> items = new ArrayList<>();
    for (Value.At item : sequence.items()) {
      items.add(new Node(source, key + "[" + items.size() + "]", item));
    }
    return items;
  }

  /** Empty if nothing is there. */
  public String text() throws BadInputException {
    if (!isPresent()) {
      return "";
    }
    if (!(value instanceof Value.Scalar scalar)) {
      throw problem("expected a single value, not a " + (isList() ? "list" : "mapping"));
    }
    if (source.folder() != null && scalar.text().indexOf(TextFiles.UNDECODABLE) >= 0) {
      throw problem("not UTF-8 or UTF-16 text; save the file as UTF-8");
    }
    return scalar.text();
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
    if (value instanceof Value.Mapping) {
      return toMap();
    }
    if (isList()) {
      List<Object> plain = new ArrayList<>();
      for (Node item : items()) {
        plain.add(item.toPlain());
      }
      return plain;
    }
    if (value instanceof Value.Scalar scalar && !scalar.quoted()) {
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
    return new BadInputException(
        location() + ": " + (key.isEmpty() ? "" : shortened(key) + ": ") + message);
  }

  /** The value, fit for a message. */
  public String quoted() throws BadInputException {
    return '"' + shortened(text()) + '"';
  }

  private static String shortened(String text) {
    return text.length() <= 120 ? text : text.substring(0, 120) + "...";
  }

  private Value.Mapping mapping() throws BadInputException {
    if (value instanceof Value.Mapping mapping) {
      return mapping;
    }
    if (isPresent()) {
      throw problem("expected keys and values, as in \"key: value\"");
    }
    return new Value.Mapping();
  }
}
