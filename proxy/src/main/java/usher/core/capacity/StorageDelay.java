package usher.core.capacity;

import java.util.HashMap;
import java.util.Map;

/**
 * How much longer than usual small requests take that go to etcd. Each kind is compared with its
 * own best, so the mix does not matter, and most kinds must be slow, so one slow webhook does not
 * either.
 */
final class StorageDelay {
  private static final int MAX_KINDS = 256;
  private static final long FRESH_NANOS = 2_500_000_000L;

  /** The time over which samples are averaged, however many come. */
  private static final double SMOOTHING_NANOS = 300_000_000;

  private final Map<Long, Kind> kinds = new HashMap<>();

  private static final class Kind {
    final Baseline baseline = new Baseline();
    double usualNanos;
    long seenAt;
  }

  void sample(long key, long nanos, long now) {
    Kind kind = kinds.get(key);
    if (kind == null) {
      if (kinds.size() >= MAX_KINDS) {
        return;
      }
      kind = new Kind();
      kind.usualNanos = (double) nanos;
      kind.seenAt = now;
      kinds.put(key, kind);
    }
    kind.baseline.sample(nanos);
    kind.usualNanos +=
        Math.min(0.5, (now - kind.seenAt) / SMOOTHING_NANOS) * (nanos - kind.usualNanos);
    kind.seenAt = now;
  }

  /** The delay that two thirds of the kinds seen lately have at least. */
  long nanos(long now) {
    double[] delays =
        kinds.values().stream()
            .filter(kind -> now - kind.seenAt < FRESH_NANOS)
            .mapToDouble(kind -> kind.usualNanos - (double) kind.baseline.nanos())
            .sorted()
            .toArray();
    return delays.length == 0 ? 0 : (long) Math.max(0, delays[(delays.length - 1) / 3]);
  }

  /**
   * How far a request of this kind that has taken so long is beyond its best; 0 if that is unknown.
   */
  long beyondBest(long key, long nanos) {
    Kind kind = kinds.get(key);
    return kind == null ? 0 : Math.max(0, nanos - kind.baseline.nanos());
  }

  void forgetOlderHalf(long seenSince) {
    kinds.values().removeIf(kind -> kind.seenAt - seenSince < 0);
    kinds.values().forEach(kind -> kind.baseline.forgetOlderHalf());
  }
}
