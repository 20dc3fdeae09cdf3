package usher.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import usher.ops.Logging;

/** A plain table. Cells are escaped, so that no one's text can steer the terminal. */
final class Columns {
  /** A longer cell pushes only its own row out of line. */
  private static final int MAX_WIDTH = 80;

  private final List<List<String>> rows = new ArrayList<>();
  private final IntPredicate isRightAligned;

  Columns(String... titles) {
    this(List.of(titles), column -> false);
  }

  Columns(List<String> titles, IntPredicate isRightAligned) {
    this.isRightAligned = isRightAligned;
    rows.add(titles);
  }

  void add(String... cells) {
    rows.add(Stream.of(cells).map(cell -> cell.isEmpty() ? "-" : Logging.printable(cell)).toList());
  }

  @Override
  public String toString() {
    int[] widths = IntStream.range(0, rows.get(0).size()).map(this::width).toArray();
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      StringJoiner line = new StringJoiner("  ");
      for (int i = 0; i < widths.length; i++) {
        line.add(
            String.format((isRightAligned.test(i) ? "%" : "%-") + widths[i] + "s", row.get(i)));
      }
      table.append(line.toString().stripTrailing()).append('\n');
    }
    return table.toString();
  }

  private int width(int column) {
    return rows.stream()
        .mapToInt(row -> row.get(column).length())
        .filter(length -> length <= MAX_WIDTH)
        .max()
        .orElse(1);
  }
}
