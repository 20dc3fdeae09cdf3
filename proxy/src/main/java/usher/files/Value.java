package usher.files;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A parsed YAML or JSON value. Aliases share values, so none changes once its parser is done. */
sealed interface Value {
  /** Null, or a key that is not there. */
  Value NOTHING = new Nothing();

  /** A value and where it is: in a mapping, the line of its key. */
  record At(int line, Value value) {}

  record Nothing() implements Value {}

  /** A quoted scalar is text whatever it looks like. */
  record Scalar(String text, boolean quoted) implements Value {}

  record Sequence(List<At> items) implements Value {}

  /** Of repeated keys the last counts, as for kubectl; the strict can ask for {@code repeated}. */
  final class Mapping implements Value {
    final Map<String, At> entries = new LinkedHashMap<>();
    @Nullable String repeated;

    void put(String key, At value) {
      if (entries.put(key, value) != null) {
        repeated = key;
      }
    }
  }
}
