package usher.proxy.http;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Bounds the frames that cost a client nothing and ask for nothing.
 *
 * <p>Frames are charged whatever their type, so that no kind is overlooked. A rate alone would not
 * do, since a fast download brings hundreds of thousands of window updates a second. So real work
 * earns frames, and only those beyond what was earned count against a rate.
 */
final class FrameBudget {
  /** In each period. */
  static final int MAX_UNEARNED = 10_000;

  /** Twice what Go sends to give back its whole connection window, 4 KiB at a time. */
  static final int MAX_SAVED = 1 << 20;

  /** Its head, a priority, window updates, an empty end, a reset and Go's ping with that. */
  private static final int PER_REQUEST = 8;

  /** A window update each for the stream and the connection, and a ping to measure the path. */
  private static final int PER_PIECE_SENT = 3;

  /** A client may give window back for each frame, or for each read of this size. */
  private static final int PIECE_BYTES = 1024;

  private static final long PERIOD_NANOS = Duration.ofSeconds(10).toNanos();

  private final LongSupplier clock;
  private long since;
  private int saved;
  private int unearned;

  FrameBudget(LongSupplier clock) {
    this.clock = clock;
    this.since = clock.getAsLong();
  }

  /** Returns false if the frame is one too many. */
  boolean charge() {
    if (saved > 0) {
      saved--;
      return true;
    }
    long now = clock.getAsLong();
    if (now - since >= PERIOD_NANOS) {
      since = now;
      unearned = 0;
    }
    return ++unearned <= MAX_UNEARNED;
  }

  /** The frame that was charged last carried part of a request's body. */
  void refund() {
    earn(1);
  }

  void requestBegun() {
    earn(PER_REQUEST);
  }

  void dataSent(int bytes) {
    earn(PER_PIECE_SENT * (1 + bytes / PIECE_BYTES));
  }

  private void earn(int frames) {
    saved = Math.min(MAX_SAVED, saved + frames);
  }
}
