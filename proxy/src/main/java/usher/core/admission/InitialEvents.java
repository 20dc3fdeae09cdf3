package usher.core.admission;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Observation;
import usher.core.time.Clock;

/**
 * Finds the end of a watch's initial events where no bookmark marks it: they come as fast as the
 * server can send, and later ones far more slowly. Used under the lock.
 */
final class InitialEvents {
  /** Less than this in a quiet period is live traffic: a busy watch is never wholly silent. */
  private static final long BURST_BYTES = 32 << 10;

  private static final long MAX_NANOS = 5_000_000_000L;

  /** The headers come before the events, so a watch is not taken for empty any sooner than this. */
  private static final long EMPTY_AFTER_NANOS = 500_000_000;

  private final Clock clock;
  private final ResponseMeter meter;
  private final LongSupplier quietNanos;
  private final Consumer<Observation> onQuiet;
  private final Consumer<Observation> onEnd;
  private long bytesSeen;
  private long burstEndedAt;
  private Clock.@Nullable Timer timer;

  /**
   * @param onQuiet the server seems to have nothing more to send; may be called again
   * @param onEnd the last call, with what was seen of the initial events
   */
  InitialEvents(
      Clock clock,
      ResponseMeter meter,
      LongSupplier quietNanos,
      long roundTripNanos,
      Consumer<Observation> onQuiet,
      Consumer<Observation> onEnd) {
    this.clock = clock;
    this.meter = meter;
    this.quietNanos = quietNanos;
    this.onQuiet = onQuiet;
    this.onEnd = onEnd;
    this.burstEndedAt = meter.headersAt();
    // The first window follows the headers at once, however far the server is.
    this.timer = clock.schedule(Math.min(MAX_NANOS, quietPeriod(roundTripNanos)), this::look);
  }

  void cancel() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }

  /** A far server pauses for a round trip whenever it has used up its window. */
  private long quietPeriod(long notCounted) {
    return quietNanos.getAsLong()
        + Math.min(
            EMPTY_AFTER_NANOS, 2 * Math.max(0, meter.headersAt() - meter.startedAt() - notCounted));
  }

  private void look() {
    if (timer == null) {
      return;
    }
    long bytes = meter.bytes();
    long age = clock.nanos() - meter.headersAt();
    boolean bursting = bytes - bytesSeen >= BURST_BYTES || meter.isPaused();
    bytesSeen = bytes;
    if (bursting) {
      burstEndedAt = meter.lastBytesAt();
    } else {
      onQuiet.accept(meter.observe(clock.nanos(), true, 0));
    }
    if (age >= MAX_NANOS || (!bursting && (bytes > 0 || age >= EMPTY_AFTER_NANOS))) {
      timer = null;
      onEnd.accept(meter.observe(burstEndedAt, !meter.isPaused(), 0));
    } else {
      timer =
          clock.schedule(
              bursting ? Math.min(MAX_NANOS - age, quietPeriod(0)) : EMPTY_AFTER_NANOS - age,
              this::look);
    }
  }
}
