package usher.lab.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import usher.lab.load.Audience;
import usher.lab.storm.Latency;
import usher.lab.storm.Result;
import usher.lab.storm.Scenario;
import usher.lab.storm.Scenario.Trait;
import usher.lab.storm.Side;

/** One scenario's runs, side by side: direct first. */
public record Comparison(List<Result> runs, int onsetSeconds) {
  private enum Unit {
    MILLIS,
    PER_SECOND,
    MEGABYTES,
    /** A number of good things, for which a share makes sense. */
    AMOUNT,
    /** A number of bad things. */
    COUNT
  }

  public Scenario scenario() {
    return runs.get(0).scenario();
  }

  /** The table as text, with a heading and notes. */
  public String text() {
    List<List<String>> rows = rows();
    StringBuilder text = new StringBuilder(scenario() + ": " + scenario().description() + "\n\n");
    int labelWidth = rows.stream().mapToInt(row -> row.get(0).length()).max().orElse(0);
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder("  " + row.get(0));
      line.append(" ".repeat(labelWidth - row.get(0).length()));
      for (int column = 1; column <= runs.size(); column++) {
        line.append("%12s".formatted(row.get(column)));
      }
      text.append((line + "   " + row.get(runs.size() + 1)).stripTrailing()).append('\n');
    }
    notes().forEach(note -> text.append("  ").append(note).append('\n'));
    return text.toString();
  }

  /** The header, then for each measure its label, its value on each side, and how they compare. */
  List<List<String>> rows() {
    List<List<String>> rows = new ArrayList<>();
    List<String> header = new ArrayList<>(List.of(""));
    runs.forEach(run -> header.add(run.side().toString()));
    header.add("");
    rows.add(header);
    String settled = onsetSeconds == 0 ? "in the storm" : "after " + onsetSeconds + " s";
    add(rows, "quiet p50, idle", Unit.MILLIS, run -> run.quiet().idle().p50Millis());
    add(rows, "quiet p99, idle", Unit.MILLIS, run -> run.quiet().idle().p99Millis());
    add(rows, "quiet p50, " + settled, Unit.MILLIS, run -> run.quiet().settled().p50Millis());
    add(rows, "quiet p99, " + settled, Unit.MILLIS, run -> run.quiet().settled().p99Millis());
    add(rows, "quiet slowest", Unit.MILLIS, run -> run.quiet().storm().maxMillis());
    add(rows, "quiet failed", Unit.COUNT, run -> run.quiet().storm().failed());
    add(rows, "quiet 429s", Unit.COUNT, run -> run.quiet().storm().refused());
    add(
        rows,
        "direct user's p99, " + settled,
        Unit.MILLIS,
        run -> of(run.directQuiet(), p -> p.settled().p99Millis()));
    add(
        rows,
        "direct user's 429s",
        Unit.COUNT,
        run -> of(run.directQuiet(), p -> p.storm().refused()));
    add(
        rows,
        "other lists p50, idle",
        Unit.MILLIS,
        run -> of(run.otherLists(), p -> p.idle().p50Millis()));
    add(
        rows,
        "other lists p50",
        Unit.MILLIS,
        run -> of(run.otherLists(), p -> p.storm().p50Millis()));
    add(
        rows,
        "other lists slowest",
        Unit.MILLIS,
        run -> of(run.otherLists(), p -> p.storm().maxMillis()));
    add(
        rows,
        "other lists failed",
        Unit.COUNT,
        run -> of(run.otherLists(), p -> p.storm().failed()));
    add(
        rows,
        "other lists 429s",
        Unit.COUNT,
        run -> of(run.otherLists(), p -> p.storm().refused()));
    if (!scenario().has(Trait.UNREAD)) {
      add(rows, "flood served", Unit.PER_SECOND, run -> run.flood().perSecond());
    }
    if (scenario().has(Trait.THROUGHPUT)) {
      add(rows, "flood served, " + settled, Unit.PER_SECOND, run -> run.flood().settledPerSecond());
    }
    add(rows, "flood failed", Unit.COUNT, run -> run.flood().failed());
    add(rows, "flood 429s", Unit.COUNT, run -> run.flood().refused());
    add(rows, "watches dropped", Unit.COUNT, run -> of(run.watches(), Audience.Tally::dropped));
    add(rows, "events delivered", Unit.AMOUNT, run -> of(run.watches(), Audience.Tally::events));
    add(rows, "server peak memory", Unit.MEGABYTES, Result::serverPeakMegabytes);
    return rows;
  }

  /** What the numbers alone would hide. */
  List<String> notes() {
    List<String> notes = new ArrayList<>();
    for (Result run : runs) {
      note(notes, run, "quiet requests", run.quiet().storm());
      if (run.directQuiet() != null) {
        note(notes, run, "direct user's requests", run.directQuiet().storm());
        noteRatio(notes, run, run.directQuiet().settled());
      }
      if (run.otherLists() != null) {
        note(notes, run, "other lists", run.otherLists().storm());
      }
      note(notes, run, "flood failed", run.flood().failures());
      if (run.watches() != null) {
        note(notes, run, "watches dropped", run.watches().causes());
      }
    }
    return notes;
  }

  private void add(
      List<List<String>> rows,
      String label,
      Unit unit,
      Function<Result, @Nullable Number> measure) {
    List<String> row = new ArrayList<>(List.of(label));
    List<Double> values = new ArrayList<>();
    for (Result run : runs) {
      Number value = measure.apply(run);
      if (value == null) {
        return;
      }
      values.add(value.doubleValue());
      row.add(format(unit, value.doubleValue()));
    }
    row.add(values.size() == 2 ? compare(unit, values.get(0), values.get(1)) : "");
    rows.add(row);
  }

  private static String format(Unit unit, double value) {
    return switch (unit) {
      case MILLIS -> millis(value);
      case PER_SECOND -> number(value) + "/s";
      case MEGABYTES -> whole(value) + " MB";
      case AMOUNT, COUNT -> whole(value);
    };
  }

  private static String compare(Unit unit, double direct, double usher) {
    if (unit == Unit.COUNT || direct == 0) {
      return "";
    }
    if (unit == Unit.MILLIS && usher > 0 && direct >= 2 * usher) {
      return number(direct / usher) + " times lower";
    }
    return whole(100 * usher / direct) + "% of direct";
  }

  static String millis(double value) {
    return value >= 1000 ? number(value / 1000) + " s" : number(value) + " ms";
  }

  private static String number(double value) {
    return value >= 100 ? whole(value) : String.format(Locale.ROOT, "%.1f", value);
  }

  private static String whole(double value) {
    return String.format(Locale.ROOT, "%,.0f", value);
  }

  /** A measure of a part that only some scenarios have. Without it there is no row. */
  private static <T> @Nullable Number of(@Nullable T part, Function<T, Number> measure) {
    return part == null ? null : measure.apply(part);
  }

  private static void noteRatio(List<String> notes, Result run, Latency directUser) {
    if (run.side() == Side.USHER && directUser.p99Millis() > 0) {
      notes.add(
          "%s: the quiet p99 is %s%% of the direct user's in the same storm"
              .formatted(
                  run.side(),
                  whole(100 * run.quiet().settled().p99Millis() / directUser.p99Millis())));
    }
  }

  private static void note(List<String> notes, Result run, String what, Latency latency) {
    if (run.side() == Side.USHER && latency.refusedByServer() > 0) {
      notes.add(
          "%s: %s: the server itself gave %s of the %s 429s"
              .formatted(run.side(), what, latency.refusedByServer(), latency.refused()));
    }
    if (latency.unfinished() > 0) {
      notes.add(
          "%s: %s %s were still waiting at the end, so the real latency is higher"
              .formatted(run.side(), latency.unfinished(), what));
    }
    note(notes, run, what + " failed", latency.failures());
  }

  private static void note(List<String> notes, Result run, String what, Map<String, Long> causes) {
    causes.forEach(
        (cause, count) -> notes.add("%s: %s: %s (%s)".formatted(run.side(), what, cause, count)));
  }
}
