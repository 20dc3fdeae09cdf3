package usher.core.request;

import static usher.fuzz.Oracle.holds;
import static usher.fuzz.Oracle.same;

import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import usher.fuzz.Vocabulary;

/** Compares the label selector's parser with the same grammar as a regular expression. */
public class LabelSelectorFuzzTest {
  private static final Vocabulary WORDS =
      new Vocabulary(
          "a",
          "B",
          "app",
          "x.io/",
          "7",
          "-",
          ",",
          " ",
          "!",
          "=",
          "==",
          "!=",
          "<",
          ">",
          " in (",
          " notin (",
          ")",
          "a in (b,",
          "a=b",
          "9223372036854775807",
          "n".repeat(62));
  private static final String SPACE = "[ \\t\\r\\n]*+";
  private static final String NAME = "(?>[A-Za-z0-9][-A-Za-z0-9_.]{0,62})(?<![-_.])";
  private static final String PREFIX =
      "(?=[-a-z0-9.]{1,253}/)(?:[a-z0-9][-a-z0-9]*+(?<!-)(?:\\.(?!/)|(?=/)))++/";
  private static final String KEY = "(?:" + PREFIX + ")?+" + NAME;
  private static final String VALUE = "~(?:" + NAME + ")?+~";
  private static final String SET =
      "[ \\t\\r\\n]++(?:not)?in~\\(" + VALUE + "(?:," + VALUE + ")*+\\)";
  private static final String TEST = "(?:~(?:==|!=|=)" + VALUE + "|~[<>]~[0-9]{1,63}+|" + SET + ")";
  private static final String TERM = "~(?:!~" + KEY + "|" + KEY + TEST + "?+)~";
  private static final Pattern SELECTOR =
      Pattern.compile(("~|" + TERM + "(?:," + TERM + ")*+").replace("~", SPACE));
  private static final Pattern NUMBER = Pattern.compile("[<>]" + SPACE + "([0-9]+)");

  public static void fuzzerTestOneInput(byte[] input) {
    String text = WORDS.text(input);
    boolean valid = LabelSelector.isValid(text);
    same(valid, byGrammar(text), "the grammar", text);
    if (valid && !text.isBlank()) {
      holds(LabelSelector.isValid(text + "," + text), "selectors can be joined", text);
      holds(!LabelSelector.isValid(text + ","), "a comma needs a term", text);
    }
  }

  private static boolean byGrammar(String text) {
    for (Matcher number = NUMBER.matcher(text); number.find(); ) {
      if (new BigInteger(number.group(1)).bitLength() > 63) {
        return false;
      }
    }
    return SELECTOR.matcher(text).matches();
  }

  @Property(seed = "1", tries = 5000)
  void holdsForAnyWords(@ForAll("inputs") byte[] input) {
    fuzzerTestOneInput(input);
  }

  @Provide
  Arbitrary<byte[]> inputs() {
    return WORDS.inputs(6);
  }
}
