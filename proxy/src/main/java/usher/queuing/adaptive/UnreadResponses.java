package usher.queuing.adaptive;

import java.util.HashMap;
import java.util.Map;

/**
 * Costly responses that their clients are slow to read. They hold no seats, since the server does
 * no work for them, but they do hold its memory: so a user with too many gets no more.
 */
final class UnreadResponses {
  private static final long MOST_BYTES_PER_USER = 128L << 20;
  private static final long MOST_BYTES = 512L << 20;

  private final Map<String, Long> bytesByUser = new HashMap<>();
  private long bytes;

  void add(AdaptiveJob job) {
    change(job, job.price().bytes());
  }

  void remove(AdaptiveJob job) {
    change(job, -job.price().bytes());
  }

  /** A user with nothing unread is never barred, whatever others have left. */
  boolean bars(AdaptiveJob job) {
    Long held = bytesByUser.get(job.owner.user());
    return held != null && (held >= MOST_BYTES_PER_USER || bytes >= MOST_BYTES);
  }

  private void change(AdaptiveJob job, long change) {
    if (change != 0) {
      bytes += change;
      bytesByUser.merge(
          job.owner.user(), change, (held, added) -> held + added == 0 ? null : held + added);
    }
  }
}
