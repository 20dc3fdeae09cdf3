package usher.proxy.relay;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Bounds what clients leave unread, at the cost of the callers that leave most. Each event loop
 * reports its own blocked readers at every sweep, and cuts its own part. Thread-safe.
 */
final class UnreadBytes {
  private static final long GRACE_NANOS = Duration.ofSeconds(1).toNanos();

  /** This far beyond the limit, taking a little now and then no longer saves a reader. */
  private static final double HARD_LIMIT = 1.5;

  /** A caller with more blocked responses than this on one loop is why requests have run out. */
  private static final int FEW_READERS = 64;

  private final long limit;
  private final Map<Object, Map<String, Long>> byLoop = new ConcurrentHashMap<>();

  /** A response, or a whole socket, that its client is not taking. */
  record Reader(String caller, long bytes, long stalledNanos, Runnable cut) {}

  UnreadBytes(long limit) {
    this.limit = limit;
  }

  void enforce(Object loop, List<Reader> blocked, boolean outOfRequests) {
    Map<String, List<Reader>> readers =
        blocked.stream().collect(Collectors.groupingBy(Reader::caller));
    Map<String, Long> own = new HashMap<>();
    blocked.forEach(reader -> own.merge(reader.caller(), reader.bytes(), Long::sum));
    byLoop.put(loop, own);

    Map<String, Long> all = new HashMap<>();
    byLoop
        .values()
        .forEach(each -> each.forEach((caller, bytes) -> all.merge(caller, bytes, Long::sum)));
    long total = all.values().stream().mapToLong(Long::longValue).sum();
    long share = fairShare(all.values());
    long grace = total > limit * HARD_LIMIT ? 0 : GRACE_NANOS;
    readers.forEach(
        (caller, its) -> {
          double held = (double) all.getOrDefault(caller, 0L);
          double excess = held <= share ? 0 : own.getOrDefault(caller, 0L) * (1 - share / held);
          cut(its, outOfRequests && its.size() > FEW_READERS ? Double.MAX_VALUE : excess, grace);
        });
  }

  /** The most that each may hold for all to fit, where those who hold less keep what they have. */
  private long fairShare(Collection<Long> held) {
    long left = limit;
    int callers = held.size();
    for (long bytes : held.stream().sorted().toList()) {
      if (bytes > left / callers) {
        return left / callers;
      }
      left -= bytes;
      callers--;
    }
    return Long.MAX_VALUE;
  }

  /** The longest stalled go first. */
  private static void cut(List<Reader> readers, double bytes, long graceNanos) {
    if (bytes > 0) {
      readers.sort(Comparator.comparingLong(Reader::stalledNanos).reversed());
    }
    for (Reader reader : readers) {
      if (bytes <= 0 || reader.stalledNanos() < graceNanos) {
        return;
      }
      reader.cut().run();
      bytes -= (double) reader.bytes();
    }
  }
}
