package usher.relay;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import usher.wire.Stream;

/** How long a client may leave its response unread. Taking anything at all starts the time anew. */
final class ReaderPatience {
  static final Duration UNREAD_WATCH = Duration.ofSeconds(10);
  static final Duration UNREAD_RESPONSE = Duration.ofMinutes(1);

  /** Its client may only be paused, and a reset would make it list again. */
  private static final Duration UNREAD_ENDED_WATCH = Duration.ofMinutes(10);

  static final Duration WHEN_SHORT_OF_MEMORY = Duration.ofSeconds(1);

  enum Step {
    WAIT,
    END_WATCH,
    RESET
  }

  private int progress;
  private long progressedAt;

  ReaderPatience(long now) {
    progressedAt = now;
  }

  Step check(Stream client, @Nullable Forwarding forwarding, long now, boolean shortOfMemory) {
    if (!client.isBlocked() || client.progress() != progress) {
      progress = client.progress();
      progressedAt = now;
      return Step.WAIT;
    }
    long unread = now - progressedAt;
    boolean watch = forwarding != null && forwarding.isWatch();
    boolean unlimited = forwarding != null && forwarding.mayGoUnread();
    Duration limit = watch ? UNREAD_ENDED_WATCH : UNREAD_RESPONSE;
    if ((shortOfMemory && unread >= WHEN_SHORT_OF_MEMORY.toNanos())
        || (!unlimited && unread >= limit.toNanos())) {
      return Step.RESET;
    }
    return watch && unread >= UNREAD_WATCH.toNanos() ? Step.END_WATCH : Step.WAIT;
  }
}
