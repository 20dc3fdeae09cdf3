package usher.core.capacity;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * How much longer than usual the server takes over a request that is no work: its wait for a core.
 */
final class PingDelay {
  private static final int WINDOW = 6;

  final Baseline baseline = new Baseline();
  private final Deque<Long> answered = new ArrayDeque<>();
  private final Deque<Long> unansweredSince = new ArrayDeque<>();

  int unanswered() {
    return unansweredSince.size();
  }

  void sent(long now) {
    unansweredSince.add(now);
  }

  void ended(long sentAt) {
    unansweredSince.remove(sentAt);
  }

  void sample(long nanos) {
    baseline.sample(nanos);
    answered.add(nanos);
    if (answered.size() > WINDOW) {
      answered.remove();
    }
  }

  /** The mean of the last few without the worst, which may be a pause of usher's own. */
  long nanos(long now) {
    if (answered.isEmpty()) {
      return 0;
    }
    long sum = 0;
    long worst = 0;
    for (long nanos : answered) {
      sum += nanos;
      worst = Math.max(worst, nanos);
    }
    int count = answered.size();
    // A server that has stopped answering gives no samples, so the overdue count as they stand.
    long mean = sum / count;
    for (long sentAt : unansweredSince) {
      if (now - sentAt > mean) {
        sum += now - sentAt;
        worst = Math.max(worst, now - sentAt);
        count++;
      }
    }
    return count == 1 ? 0 : Math.max(0, (sum - worst) / (count - 1) - baseline.nanos());
  }
}
