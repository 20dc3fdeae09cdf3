package usher.proxy.relay;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import usher.core.time.Guarded;

/** The timetable of a shutdown. It runs on the first event loop. */
final class Drain {
  private static final int CHECK_MILLIS = 25;

  /** A few watches need no spreading, and should not hold up an exit. */
  private static final long SPREAD_PER_EXCHANGE = Duration.ofMillis(50).toNanos();

  /** For clients to take their last bytes and hang up. */
  private static final long LINGER = Duration.ofMillis(500).toNanos();

  private final RelayContext context;
  private final List<Loop> loops;
  private final long graceNanos;
  private final long startedAt;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private long busyAt;
  private boolean lastCalled;

  Drain(RelayContext context, List<Loop> loops, Duration grace) {
    this.context = context;
    this.loops = loops;
    this.graceNanos = grace.toNanos();
    this.startedAt = context.clock().nanos();
    this.busyAt = startedAt;
  }

  CompletableFuture<Void> start() {
    long spread =
        Math.min(graceNanos / 2, context.counters().exchanges.get() * SPREAD_PER_EXCHANGE);
    loops.forEach(loop -> loop.events.execute(() -> loop.drain(spread)));
    Future<?> checks =
        loops
            .get(0)
            .events
            .scheduleWithFixedDelay(
                Guarded.task("The drain", this::check), 0, CHECK_MILLIS, TimeUnit.MILLISECONDS);
    done.thenRun(() -> checks.cancel(false));
    return done;
  }

  private void check() {
    long now = context.clock().nanos();
    if (context.counters().exchanges.get() > 0) {
      busyAt = now;
    }
    if (!lastCalled && now - startedAt >= graceNanos / 5 * 4) {
      lastCalled = true;
      loops.forEach(loop -> loop.events.execute(loop::lastCall));
    }
    if (context.counters().connections.get() == 0
        || now - busyAt >= LINGER
        || now - startedAt >= graceNanos) {
      done.complete(null);
    }
  }
}
