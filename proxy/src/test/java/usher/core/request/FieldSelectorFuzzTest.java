package usher.core.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.fuzz.Oracle.same;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import usher.fuzz.Vocabulary;

/** Compares field selectors with their grammar, and reads back whatever is escaped into one. */
public class FieldSelectorFuzzTest {
  private static final String FIELD = "metadata.name";
  private static final Vocabulary WORDS =
      new Vocabulary(
          FIELD,
          "," + FIELD + "=",
          "," + FIELD + "==",
          ",spec.nodeName!=",
          "=",
          "!=",
          ",",
          "\\",
          "\\,",
          "\\=",
          "\\\\",
          "a",
          "b",
          "\uffee",
          "\ud83d\ude00");
  private static final Pattern TERM = Pattern.compile("(?s)(?:[^\\\\,]|\\\\.?+)++");
  private static final Pattern PARTS =
      Pattern.compile("(?s)(?>(.*?)(!=|==|=))((?:[^\\\\,=]|\\\\[\\\\,=])*+)");

  public static void fuzzerTestOneInput(byte[] input) {
    String text = WORDS.text(input);
    same(FieldSelector.requiredValue(text, FIELD), byGrammar(text), "the grammar", text);

    String escaped = text.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=");
    String selector = "z=" + escaped + "," + FIELD + "=" + escaped + "," + FIELD + "!=" + escaped;
    same(FieldSelector.requiredValue(selector, FIELD), Optional.of(text), "round trip", text);
  }

  private static Optional<String> byGrammar(String text) {
    List<String> terms =
        TERM.matcher(text)
            .results()
            .map(MatchResult::group)
            .sorted(Comparator.comparing(term -> term.getBytes(UTF_8), Arrays::compareUnsigned))
            .toList();
    List<String> values = new ArrayList<>();
    for (String term : terms) {
      Matcher parts = PARTS.matcher(term);
      if (!parts.matches()) {
        return Optional.empty();
      }
      if (parts.group(1).equals(FIELD) && !parts.group(2).equals("!=")) {
        values.add(parts.group(3).replaceAll("\\\\(.)", "$1"));
      }
    }
    return values.stream().findFirst();
  }

  @Property(seed = "1", tries = 3000)
  void holdsForAnyWords(@ForAll("inputs") byte[] input) {
    fuzzerTestOneInput(input);
  }

  @Provide
  Arbitrary<byte[]> inputs() {
    return WORDS.inputs(8);
  }
}
