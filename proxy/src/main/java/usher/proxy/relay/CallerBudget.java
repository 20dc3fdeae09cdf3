package usher.proxy.relay;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Bytes that all callers share, of which none may hold more than is left for the rest. So however
 * many hoard, a newcomer finds room. This is a switch buffer's dynamic threshold. Thread-safe.
 */
final class CallerBudget {
  private final long limit;
  private final AtomicLong used = new AtomicLong();
  private final Map<String, Long> byCaller = new ConcurrentHashMap<>();

  CallerBudget(long limit) {
    this.limit = limit;
  }

  Account of(String caller) {
    return new Account(caller);
  }

  /** One caller's way to the budget. */
  final class Account {
    private final String caller;

    private Account(String caller) {
      this.caller = caller;
    }

    /** Takes from this share of the budget. */
    boolean take(long bytes, double share) {
      if (change(bytes) <= limit * share - used.get()) {
        return true;
      }
      change(-bytes);
      return false;
    }

    void giveBack(long bytes) {
      if (bytes != 0) {
        change(-bytes);
      }
    }

    /** Returns what the caller then holds. */
    private long change(long bytes) {
      used.addAndGet(bytes);
      Long held = byCaller.merge(caller, bytes, (old, more) -> old + more == 0 ? null : old + more);
      return held == null ? 0 : held;
    }
  }
}
