package usher.core.queuing.adaptive;

import java.util.HashMap;
import java.util.Map;

/**
 * Costly responses that their clients are slow to read. They hold no seats, since the server does
 * no work for them, but they do hold its memory: so a credential or a user with too many gets no
 * more.
 */
final class UnreadResponses {
  private static final long MAX_BYTES_PER_CREDENTIAL = 128L << 20;
  private static final long MAX_BYTES_PER_USER = 512L << 20;
  private static final long MAX_BYTES = 1L << 30;

  private final Map<String, Long> bytesByCredential = new HashMap<>();
  private final Map<String, Long> bytesByUser = new HashMap<>();
  private long bytes;

  /** Never one whose user has nothing unread, whatever others have left. */
  boolean bars(AdaptiveJob job) {
    long own = bytesByCredential.getOrDefault(job.arrival.credential(), 0L);
    return own >= MAX_BYTES_PER_CREDENTIAL
        || (bytes >= MAX_BYTES && own >= bytes / bytesByCredential.size())
        || bytesByUser.getOrDefault(job.arrival.user().name(), 0L) >= MAX_BYTES_PER_USER;
  }

  void change(AdaptiveJob job, int sign) {
    long size = job.estimate().bytes();
    bytes += sign * size;
    add(bytesByCredential, job.arrival.credential(), sign * size);
    // However large one pod's response is, it takes several pods to bar their siblings.
    add(bytesByUser, job.arrival.user().name(), sign * Math.min(size, MAX_BYTES_PER_CREDENTIAL));
  }

  private static <K> void add(Map<K, Long> sums, K key, long change) {
    if (change != 0) {
      sums.merge(key, change, (held, added) -> held + added == 0 ? null : held + added);
    }
  }
}
