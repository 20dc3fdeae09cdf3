package usher.ops.admin;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import usher.core.admission.FlowControl;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.adaptive.CapacityStatus;
import usher.core.time.Clock;
import usher.ops.flows.Flows;

/** A reading for each of the last 300 seconds, so that the page opens on what led up to now. */
final class History {
  private static final int LENGTH = 300;
  private static final long STEP_NANOS = Duration.ofSeconds(1).toNanos();

  /**
   * Seats and the queue are as they stood, and the rest covers the time since the point before.
   *
   * @param uptimeSeconds when it was taken
   * @param serverDelaySeconds null under a number of seats, where it is not measured
   */
  record Point(
      double uptimeSeconds,
      double limitSeats,
      int executingSeats,
      int queued,
      @Nullable Double serverDelaySeconds,
      double requestsPerSecond,
      double refusedPerSecond,
      double meanWaitSeconds,
      double longestWaitSeconds) {}

  private final Clock clock;
  private final FlowControl flowControl;
  private final Flows flows;
  private final long startedAt;
  private final Deque<Point> points = new ArrayDeque<>();

  /** It reads for as long as the clock runs. */
  History(Clock clock, FlowControl flowControl, Flows flows) {
    this.clock = clock;
    this.flowControl = flowControl;
    this.flows = flows;
    this.startedAt = clock.nanos();
    clock.schedule(STEP_NANOS, this::read);
  }

  double uptimeSeconds() {
    return Math.rint((clock.nanos() - startedAt) / 1e6) / 1e3;
  }

  synchronized List<Point> points() {
    return List.copyOf(points);
  }

  private void read() {
    clock.schedule(STEP_NANOS, this::read);
    List<LevelStatus> levels = flowControl.levels();
    Optional<CapacityStatus> capacity = flowControl.capacity();
    Flows.Interval interval = flows.takeInterval();
    double limit =
        capacity.isPresent()
            ? capacity.get().seats()
            : levels.stream().mapToInt(LevelStatus::currentLimit).sum();
    double now = uptimeSeconds();
    synchronized (this) {
      double seconds = Math.max(1, now - (points.isEmpty() ? 0 : points.getLast().uptimeSeconds()));
      if (points.size() == LENGTH) {
        points.removeFirst();
      }
      points.add(
          new Point(
              now,
              Math.rint(limit),
              levels.stream().mapToInt(LevelStatus::seatsInUse).sum(),
              levels.stream().mapToInt(LevelStatus::waiting).sum(),
              capacity.map(status -> status.delayNanos() / 1e9).orElse(null),
              Math.rint(interval.requests() / seconds),
              Math.rint(interval.refused() / seconds),
              interval.meanWaitNanos() / 1e9,
              interval.longestWaitNanos() / 1e9));
    }
  }
}
