package usher.ops.flows;

import java.util.ArrayList;
import java.util.List;
import usher.core.time.Clock;

/** One event loop's numbers, and their lock, which only a reader contends for. */
final class Ledger {
  final FlowTable table = new FlowTable();
  private final Clock clock;
  private final long origin;

  /** Everyone's counts since they were last taken. Its window never moves. */
  Tally interval = new Tally();

  Ledger(Clock clock, long origin) {
    this.clock = clock;
    this.origin = origin;
  }

  /** Read under the lock, so that it never runs backwards. */
  long moment() {
    return clock.nanos() - origin;
  }

  synchronized Tally takeInterval() {
    Tally taken = interval;
    interval = new Tally();
    return taken;
  }

  /**
   * Copies of the rows that are not idle. The lock is let go between rows, so that a reader never
   * holds up requests for long; a row that is merged meanwhile is found in its mergedInto.
   */
  List<Row> copies() {
    List<Row> rows;
    synchronized (this) {
      rows = table.all();
    }
    List<Row> copies = new ArrayList<>();
    for (Row row : rows) {
      synchronized (this) {
        long moment = moment();
        if (row.mergedInto == null && !row.tally.at(moment).isIdle()) {
          copies.add(row.copy(moment));
        }
      }
    }
    return copies;
  }
}
