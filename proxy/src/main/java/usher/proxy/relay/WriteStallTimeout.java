package usher.proxy.relay;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import usher.proxy.http.Stream;

/** How long a client may leave its response unread. Taking anything at all starts the time anew. */
final class WriteStallTimeout {
  static final Duration UNREAD_WATCH = Duration.ofSeconds(10);
  static final Duration UNREAD_RESPONSE = Duration.ofMinutes(1);

  /** Its client may only be paused, and a reset would make it list again. */
  private static final Duration UNREAD_ENDED_WATCH = Duration.ofMinutes(10);

  enum Step {
    WAIT,
    END_WATCH,
    RESET
  }

  private long progress;
  private long progressedAt;

  WriteStallTimeout(long now) {
    progressedAt = now;
  }

  Step check(Stream client, @Nullable Forwarding forwarding, long now) {
    long unread = observe(client.isBlocked(), client.progress(), now);
    boolean watch = forwarding != null && forwarding.isWatch();
    boolean unlimited = forwarding != null && forwarding.mayGoUnread();
    Duration limit = watch ? UNREAD_ENDED_WATCH : UNREAD_RESPONSE;
    if (!unlimited && unread >= limit.toNanos()) {
      return Step.RESET;
    }
    return watch && unread >= UNREAD_WATCH.toNanos() ? Step.END_WATCH : Step.WAIT;
  }

  /** As of the last {@link #observe}. */
  long stalledNanos(long now) {
    return now - progressedAt;
  }

  /** Returns the nanoseconds for which the reader has been blocked and has taken nothing. */
  long observe(boolean blocked, long seen, long now) {
    if (!blocked || seen != progress) {
      progress = seen;
      progressedAt = now;
    }
    return now - progressedAt;
  }
}
