package usher.core.request;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations in Go's syntax, such as {@code 500ms} and {@code 1m30s}. */
public final class GoDuration {
  private static final Pattern TERM =
      Pattern.compile("(?=\\.?[0-9])([0-9]*+)(?:\\.([0-9]{0,18}+)[0-9]*+)?(ns|us|µs|μs|ms|s|m|h)");

  private GoDuration() {}

  /** Empty if the text is no duration, or one beyond 64 bits of nanoseconds. */
  public static OptionalLong parseNanos(String text) {
    int position = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    if (position == text.length()) {
      return OptionalLong.empty();
    }
    if (text.substring(position).equals("0")) {
      return OptionalLong.of(0);
    }
    // The sum is kept negative, since that side of a long reaches one further.
    long total = 0;
    try {
      for (Matcher term = TERM.matcher(text); position < text.length(); position = term.end()) {
        if (!term.region(position, text.length()).lookingAt()) {
          return OptionalLong.empty();
        }
        total = Math.addExact(total, negatedNanos(term));
      }
      return OptionalLong.of(text.startsWith("-") ? total : Math.negateExact(total));
    } catch (ArithmeticException | NumberFormatException overflow) {
      return OptionalLong.empty();
    }
  }

  /** To the millisecond, such as {@code 1h30m}. */
  public static String format(Duration duration) {
    BigDecimal seconds = BigDecimal.valueOf(duration.toMillis() % 60_000, 3).stripTrailingZeros();
    return (duration.toHours() > 0 ? duration.toHours() + "h" : "")
        + (duration.toMinutesPart() > 0 ? duration.toMinutesPart() + "m" : "")
        + (seconds.signum() > 0 || duration.toMinutes() == 0 ? seconds.toPlainString() + "s" : "");
  }

  private static long negatedNanos(Matcher term) {
    long unit = nanosPer(term.group(3));
    long whole = Math.multiplyExact(Long.parseLong("-0" + term.group(1)), unit);
    if (term.group(2) == null) {
      return whole;
    }
    BigDecimal fraction = new BigDecimal("0." + term.group(2));
    return Math.subtractExact(whole, fraction.multiply(BigDecimal.valueOf(unit)).longValue());
  }

  private static long nanosPer(String unit) {
    return switch (unit) {
      case "ns" -> 1;
      case "ms" -> 1_000_000;
      case "s" -> 1_000_000_000;
      case "m" -> 60_000_000_000L;
      case "h" -> 3_600_000_000_000L;
      default -> 1000;
    };
  }
}
