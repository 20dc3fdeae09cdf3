package usher.core.request;

import static usher.fuzz.Oracle.holds;
import static usher.fuzz.Oracle.same;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.OptionalLong;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import usher.fuzz.Vocabulary;

/** Compares durations with arithmetic of unlimited precision. */
public class DurationFuzzTest {
  private static final Vocabulary WORDS =
      new Vocabulary(
          "-",
          "+",
          ".",
          "0",
          "1",
          "37",
          "ns",
          "us",
          "µs",
          "μs",
          "ms",
          "s",
          "m",
          "h",
          "1h",
          "2.5m",
          ".29s",
          "9223372036854775807",
          "9223372036",
          "2562047",
          "999999999999999999999");
  private static final Map<String, Long> UNITS =
      Map.of(
          "ns",
          1L,
          "us",
          1000L,
          "µs",
          1000L,
          "μs",
          1000L,
          "ms",
          1_000_000L,
          "s",
          1_000_000_000L,
          "m",
          60_000_000_000L,
          "h",
          3_600_000_000_000L);

  public static void fuzzerTestOneInput(byte[] input) {
    String text = WORDS.text(input);
    OptionalLong parsed = GoDuration.parseNanos(text);
    BigInteger exact = exactly(text);
    if (exact == null) {
      same(parsed, OptionalLong.empty(), "no duration", text);
      return;
    }
    // Like Go, the parser drops the last digits of a very long fraction.
    int slack = text.split("\\.[0-9]{19}", -1).length - 1;
    if (parsed.isEmpty()) {
      holds(exact.bitLength() > 63, "only an overflow is refused", text);
      return;
    }
    BigInteger error = exact.subtract(BigInteger.valueOf(parsed.getAsLong())).abs();
    holds(error.compareTo(BigInteger.valueOf(slack)) <= 0, "the value is " + exact, text);
    same(GoDuration.parseNanos(parsed.getAsLong() + "ns"), parsed, "round trip", text);
  }

  private static BigInteger exactly(String text) {
    String unsigned = text.replaceFirst("^[-+]", "");
    if (unsigned.equals("0")) {
      return BigInteger.ZERO;
    }
    BigInteger total = BigInteger.ZERO;
    for (String term : unsigned.split("(?<=[^0-9.])(?=[0-9.])", -1)) {
      String unit = term.replaceFirst("^[0-9.]*", "");
      if (!UNITS.containsKey(unit)) {
        return null;
      }
      try {
        BigDecimal count = new BigDecimal(term.substring(0, term.length() - unit.length()));
        total = total.add(count.multiply(BigDecimal.valueOf(UNITS.get(unit))).toBigInteger());
      } catch (NumberFormatException notANumber) {
        return null;
      }
    }
    return text.startsWith("-") ? total.negate() : total;
  }

  @Property(seed = "1", tries = 5000)
  void holdsForAnyWords(@ForAll("inputs") byte[] input) {
    fuzzerTestOneInput(input);
  }

  @Property(seed = "2")
  void readsEveryLongExactly(@ForAll long nanos) {
    same(GoDuration.parseNanos(nanos + "ns"), OptionalLong.of(nanos), "exact", nanos);
  }

  @Example
  void dropsFractionsOfANanosecond() {
    same(GoDuration.parseNanos("0.9ns0.9ns"), OptionalLong.of(0), "truncated", "0.9ns0.9ns");
  }

  @Provide
  Arbitrary<byte[]> inputs() {
    return WORDS.inputs(6);
  }
}
