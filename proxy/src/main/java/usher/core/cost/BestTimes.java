package usher.core.cost;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import usher.core.time.Clock;

/**
 * The least that each kind of request has taken lately. Waiting can only lengthen a request, so its
 * work is no more than that. Not thread-safe.
 */
final class BestTimes {
  private static final int MAX_KINDS = 10_000;

  /** A best time outlasts any stall, yet work that has grown tenfold shows within a minute. */
  private static final double DOUBLING_NANOS = 15e9;

  private final Cache<Long, Best> byKind =
      Caffeine.newBuilder().maximumSize(MAX_KINDS).executor(Runnable::run).build();
  private final Clock clock;

  private record Best(double nanos, long seenAt) {}

  BestTimes(Clock clock) {
    this.clock = clock;
  }

  /** Takes one request's time, and returns its kind's best. */
  double including(long kind, double nanos) {
    long now = clock.nanos();
    Best best = byKind.getIfPresent(kind);
    if (best != null) {
      double aged =
          Math.max(WorkEstimate.SEAT_NANOS, best.nanos())
              * Math.pow(2, (now - best.seenAt()) / DOUBLING_NANOS);
      if (aged < nanos) {
        return aged;
      }
    }
    byKind.put(kind, new Best(nanos, now));
    return nanos;
  }
}
