package usher.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A terminal that is drawn over in place. No mode outlasts a frame, so any exit leaves it sound.
 */
final class Screen {
  static final String CLEAR = "\033[H\033[2J";

  private static final String HOME_WITHOUT_WRAPPING = "\033[H\033[?7l";
  private static final String ERASE_LINE = "\033[2K";
  private static final String ERASE_BELOW_AND_WRAP = "\033[J\033[?7h";
  private static final Pattern ROWS_AND_COLUMNS =
      Pattern.compile("([1-9]\\d{0,3}) ([1-9]\\d{0,3})\\s*");

  record Size(int rows, int columns) {
    static final Size USUAL = new Size(24, 80);
  }

  private Screen() {}

  @SuppressWarnings("SystemConsoleNull") // Console.isTerminal() is not in Java 17.
  static boolean isAttached(Map<String, String> environment) {
    return System.console() != null && !environment.getOrDefault("TERM", "dumb").equals("dumb");
  }

  /** Java has no call for this. */
  static Size size() throws InterruptedException {
    try {
      Process stty =
          new ProcessBuilder("stty", "size")
              .redirectInput(Redirect.INHERIT)
              .redirectError(Redirect.DISCARD)
              .start();
      Matcher size =
          ROWS_AND_COLUMNS.matcher(new String(stty.getInputStream().readAllBytes(), US_ASCII));
      stty.waitFor();
      return size.matches()
          ? new Size(Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2)))
          : Size.USUAL;
    } catch (IOException noStty) {
      return Size.USUAL;
    }
  }

  static String frame(List<String> lines) {
    StringBuilder frame = new StringBuilder(HOME_WITHOUT_WRAPPING);
    lines.forEach(line -> frame.append(ERASE_LINE).append(line).append('\n'));
    return frame.append(ERASE_BELOW_AND_WRAP).toString();
  }
}
