package usher.ops.flows;

import org.jspecify.annotations.Nullable;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.ops.flows.Tally.Count;
import usher.ops.flows.Tally.Gauge;

/**
 * One request's part in the numbers. Apart from its constructor, used under the ledger's lock.
 *
 * <p>Invariant: whatever it has added to a gauge, it takes away from the row that then holds it. If
 * its row is merged away, its next event takes it out of the merged row and back into one of its
 * own, so an old watch that starts to flood is seen under its own name.
 */
final class Entry {
  private final Ledger ledger;
  private final RequestInfo request;
  private final User user;
  private final String userAgent;
  private final long rowKey;
  private final long shapeKey;

  @SuppressWarnings("NullAway.Init") // Set by open(), which comes before everything else.
  private Row row;

  @SuppressWarnings("NullAway.Init")
  private KindTally shape;

  private boolean placed;
  private boolean queued;
  private @Nullable Gauge atServer;

  Entry(Ledger ledger, RequestInfo request, User user, String userAgent) {
    this.ledger = ledger;
    this.request = request;
    this.user = user;
    this.userAgent = userAgent;
    this.rowKey = Client.key(user.name(), userAgent);
    this.shapeKey = RequestKind.key(request);
  }

  /** Begins a group of changes. Returns whether it is the first. */
  boolean open() {
    long moment = ledger.moment();
    boolean first = !placed;
    Row heir = first ? null : row.heir;
    if (heir != null) {
      shift(heir.tally, -1);
    }
    if (first || heir != null) {
      placed = true;
      row = ledger.table.row(rowKey, user.name(), userAgent, moment);
      shape = row.shape(shapeKey, request, user.groups(), moment);
      shape.sawNamespace(request.namespace());
      shift(row.tally, 1);
      shift(shape.tally, 1);
    }
    row.tally.at(moment);
    shape.tally.at(moment);
    return first;
  }

  void setLevel(String priorityLevel) {
    shape.priorityLevel = priorityLevel;
  }

  void add(Count count, long amount) {
    row.tally.add(count, amount);
    shape.tally.add(count, amount);
    ledger.interval.add(count, amount);
    switch (count) {
      case REQUESTS -> row.recentRequests += amount;
      case WORK_NANOS -> row.recentWorkNanos += amount;
      case BYTES -> row.recentBytes += amount;
      default -> {}
    }
  }

  void waited(long nanos) {
    add(Count.DECISIONS, 1);
    add(Count.WAIT_NANOS, nanos);
    add(Count.MAX_WAIT_NANOS, nanos);
  }

  /** In observe mode a request may be queued and at the server at once. */
  void setQueued(boolean isQueued) {
    if (queued != isQueued) {
      queued = isQueued;
      add(Gauge.QUEUED, isQueued ? 1 : -1);
    }
  }

  void setAtServer(@Nullable Gauge gauge) {
    if (atServer != null) {
      add(atServer, -1);
    }
    atServer = gauge;
    if (gauge != null) {
      add(gauge, 1);
    }
  }

  private void add(Gauge gauge, int change) {
    row.tally.add(gauge, change);
    shape.tally.add(gauge, change);
  }

  private void shift(Tally tally, int change) {
    if (queued) {
      tally.add(Gauge.QUEUED, change);
    }
    if (atServer != null) {
      tally.add(atServer, change);
    }
  }
}
