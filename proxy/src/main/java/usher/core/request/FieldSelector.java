package usher.core.request;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a field selector as the server does. */
final class FieldSelector {
  private FieldSelector() {}

  /** The value of the first equality on the field; empty if there is none or any term is bad. */
  static Optional<String> requiredValue(String selector, String field) {
    String required = null;
    for (String term : sortedTerms(selector)) {
      int equals = term.indexOf('=');
      if (equals < 0) {
        return Optional.empty();
      }
      boolean negated = equals > 0 && term.charAt(equals - 1) == '!';
      boolean doubled = !negated && term.startsWith("==", equals);
      String value = unescape(term.substring(equals + (doubled ? 2 : 1)));
      if (value == null) {
        return Optional.empty();
      }
      if (required == null && equals == field.length() && term.startsWith(field)) {
        required = value;
      }
    }
    return Optional.ofNullable(required);
  }

  private static List<String> sortedTerms(String selector) {
    List<String> terms = new ArrayList<>();
    int start = 0;
    for (int i = 0; i < selector.length(); i++) {
      if (selector.charAt(i) == '\\') {
        i++;
      } else if (selector.charAt(i) == ',') {
        terms.add(selector.substring(start, i));
        start = i + 1;
      }
    }
    terms.add(selector.substring(start));
    terms.removeIf(String::isEmpty);
    terms.sort(FieldSelector::compareAsUtf8);
    return terms;
  }

  /** Code point order is byte order in UTF-8, which the order of Java's chars is not. */
  private static int compareAsUtf8(String a, String b) {
    for (int i = 0; i < a.length() && i < b.length(); i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return Integer.compare(a.codePointAt(i), b.codePointAt(i));
      }
    }
    return Integer.compare(a.length(), b.length());
  }

  private static @Nullable String unescape(String raw) {
    StringBuilder value = new StringBuilder(raw.length());
    for (int i = 0; i < raw.length(); i++) {
      char c = raw.charAt(i);
      if (c == '=') {
        return null;
      }
      if (c == '\\') {
        if (++i == raw.length() || "\\,=".indexOf(raw.charAt(i)) < 0) {
          return null;
        }
        c = raw.charAt(i);
      }
      value.append(c);
    }
    return value.toString();
  }
}
