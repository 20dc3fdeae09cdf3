package usher.request;

import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations in Go's syntax, such as {@code 500ms} and {@code 1m30s}. */
public final class GoDuration {
  private static final Pattern TERM =
      Pattern.compile("([0-9]++(?:\\.[0-9]*+)?|\\.[0-9]++)(ns|us|µs|μs|ms|s|m|h)");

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
    double total = 0;
    for (Matcher term = TERM.matcher(text); position < text.length(); position = term.end()) {
      if (!term.region(position, text.length()).lookingAt()) {
        return OptionalLong.empty();
      }
      total += Double.parseDouble(term.group(1)) * nanosPer(term.group(2));
    }
    if (total >= 0x1p63) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(Math.round(text.startsWith("-") ? -total : total));
  }

  private static double nanosPer(String unit) {
    return switch (unit) {
      case "ns" -> 1;
      case "ms" -> 1e6;
      case "s" -> 1e9;
      case "m" -> 60e9;
      case "h" -> 3600e9;
      default -> 1e3;
    };
  }
}
