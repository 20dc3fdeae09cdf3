package usher.cli;

import java.util.ArrayList;
import java.util.List;
import usher.ops.Logging;

/** A plain table. Cells are escaped, so that no one's text can steer the terminal. */
final class Columns {
  /** A longer cell pushes only its own row out of line. */
  private static final int WIDEST = 60;

  private final List<List<String>> rows = new ArrayList<>();

  Columns(String... titles) {
    add(titles);
  }

  void add(String... cells) {
    rows.add(
        List.of(cells).stream()
            .map(cell -> cell.isEmpty() ? "-" : Logging.printable(cell))
            .toList());
  }

  @Override
  public String toString() {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        int length = row.get(i).length();
        widths[i] = Math.max(widths[i], length <= WIDEST ? length : 0);
      }
    }
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i))
            .append(" ".repeat(2 + Math.max(0, widths[i] - row.get(i).length())));
      }
      table.append(line.toString().stripTrailing()).append('\n');
    }
    return table.toString();
  }
}
