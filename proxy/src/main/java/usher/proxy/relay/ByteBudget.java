package usher.proxy.relay;

import java.util.concurrent.atomic.AtomicLong;

/** Bytes shared by all event loops. */
final class ByteBudget {
  private final AtomicLong used = new AtomicLong();
  private final long limit;

  ByteBudget(long limit) {
    this.limit = limit;
  }

  /** Takes only while no more than this share is used, which keeps the rest for others. */
  boolean take(long bytes, double share) {
    if (used.addAndGet(bytes) <= limit * share) {
      return true;
    }
    used.addAndGet(-bytes);
    return false;
  }

  void giveBack(long bytes) {
    if (bytes != 0) {
      used.addAndGet(-bytes);
    }
  }

  boolean isUnder(double share) {
    return used.get() < limit * share;
  }

  long used() {
    return used.get();
  }
}
