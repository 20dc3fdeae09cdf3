package usher.proxy.relay;

import java.time.Duration;

/** How long a client has left something unread. Taking anything at all starts the time anew. */
final class WriteStallTimeout {
  /** After this a watch is cancelled at the server, and ended. */
  static final Duration UNREAD_WATCH = Duration.ofSeconds(10);

  static final Duration UNREAD_RESPONSE = Duration.ofMinutes(1);

  /** Its client may only be paused, and a reset would make it list again. */
  static final Duration UNREAD_ENDED_WATCH = Duration.ofMinutes(10);

  private boolean wasBlocked;
  private long progress;
  private long progressedAt;

  /** Returns the nanoseconds for which the reader has been seen blocked and taking nothing. */
  long observe(boolean blocked, long seen, long now) {
    if (!blocked || !wasBlocked || seen != progress) {
      progress = seen;
      progressedAt = now;
    }
    wasBlocked = blocked;
    return now - progressedAt;
  }
}
