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

  /** It ages only up to the last request that missed it, so idleness makes nothing slow. */
  private record Best(double nanos, long seenAt, long missedAt) {}

  BestTimes(Clock clock) {
    this.clock = clock;
  }

  /** 0 for a kind that has not been seen. */
  double of(long kind) {
    Best best = byKind.getIfPresent(kind);
    return best == null ? 0 : aged(best);
  }

  /** Takes one request's time, and returns its kind's best. */
  double including(long kind, double nanos) {
    Best best = byKind.getIfPresent(kind);
    best = best == null ? null : new Best(best.nanos(), best.seenAt(), clock.nanos());
    if (best != null && aged(best) < nanos) {
      byKind.put(kind, best);
      return aged(best);
    }
    byKind.put(kind, new Best(nanos, clock.nanos(), clock.nanos()));
    return nanos;
  }

  private static double aged(Best best) {
    return Math.max(WorkEstimate.SEAT_NANOS, best.nanos())
        * Math.pow(2, (best.missedAt() - best.seenAt()) / DOUBLING_NANOS);
  }
}
