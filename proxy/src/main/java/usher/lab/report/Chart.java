package usher.lab.report;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import usher.lab.storm.Result;

/** The quiet user's latency, second by second, as SVG. The scale is logarithmic. */
final class Chart {
  private static final int WIDTH = 560;
  private static final int HEIGHT = 320;
  private static final int LEFT = 56;
  private static final int RIGHT = WIDTH - 16;
  private static final int TOP = 12;
  private static final int BOTTOM = HEIGHT - 44;

  private final List<Result> runs;
  private final int firstSecond;
  private final int endSecond;
  private final int lowPower;
  private final int highPower;
  private final StringBuilder svg = new StringBuilder();

  private Chart(List<Result> runs) {
    this.runs = runs;
    List<Result.Second> all = runs.stream().flatMap(run -> run.timeline().stream()).toList();
    firstSecond = all.stream().mapToInt(Result.Second::second).min().orElse(0);
    endSecond = all.stream().mapToInt(Result.Second::second).max().orElse(0) + 1;
    double least = all.stream().mapToDouble(Result.Second::quietP50Millis).min().orElse(1);
    double most = all.stream().mapToDouble(Result.Second::quietMaxMillis).max().orElse(1);
    lowPower = (int) Math.floor(power(least));
    highPower = Math.max(lowPower + 1, (int) Math.ceil(power(most)));
  }

  static String of(List<Result> runs) {
    return new Chart(runs).draw();
  }

  private String draw() {
    add("<svg viewBox='0 0 %d %d' role='img' aria-label='Quiet latency over time'>", WIDTH, HEIGHT);
    add(
        "<rect class='storm' x='%.1f' y='%d' width='%.1f' height='%d'/>",
        x(0), TOP, RIGHT - x(0), BOTTOM - TOP);
    for (int power = lowPower; power <= highPower; power++) {
      double millis = Math.pow(10, power);
      add("<path class='grid' d='M%d %.1fH%d'/>", LEFT, y(millis), RIGHT);
      add(
          "<text x='%d' y='%.1f' text-anchor='end'>%s</text>",
          LEFT - 6, y(millis) + 4, Comparison.millis(millis).replace(".0 ", " "));
    }
    int step = endSecond <= 10 ? 1 : 5 * ((endSecond + 49) / 50);
    for (int second = 0; second <= endSecond; second += step) {
      add("<text x='%.1f' y='%d' text-anchor='middle'>%d</text>", x(second), BOTTOM + 16, second);
    }
    add(
        "<text x='%d' y='%d' text-anchor='middle'>seconds since the storm began</text>",
        (LEFT + RIGHT) / 2, HEIGHT - 8);
    for (Result run : runs) {
      line(run, "median", Result.Second::quietP50Millis);
      line(run, "slowest", Result.Second::quietMaxMillis);
    }
    return svg + "</svg>";
  }

  private void line(Result run, String kind, ToDoubleFunction<Result.Second> millis) {
    String points =
        run.timeline().stream()
            .map(
                s ->
                    String.format(
                        Locale.ROOT, "%.1f,%.1f", x(s.second() + 0.5), y(millis.applyAsDouble(s))))
            .collect(Collectors.joining(" "));
    add("<polyline class='%s %s' points='%s'/>", run.side(), kind, points);
  }

  private double x(double second) {
    return LEFT + (RIGHT - LEFT) * (second - firstSecond) / (endSecond - firstSecond);
  }

  private double y(double millis) {
    return BOTTOM - (BOTTOM - TOP) * (power(millis) - lowPower) / (highPower - lowPower);
  }

  private static double power(double millis) {
    return Math.log10(Math.max(0.1, millis));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
