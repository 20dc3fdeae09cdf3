package usher.core.admission;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import usher.core.time.Clock;

/**
 * The one lock over admission's state, and a clock whose timers hold it. Calls to the outside are
 * put off until the lock is free, since they may call back in.
 */
final class AdmissionLock implements Clock {
  private final Clock clock;
  private final Object mutex = new Object();
  private List<Runnable> deferred = new ArrayList<>();

  AdmissionLock(Clock clock) {
    this.clock = clock;
  }

  @Override
  public long nanos() {
    return clock.nanos();
  }

  @Override
  public Timer schedule(long delayNanos, Runnable task) {
    return clock.schedule(delayNanos, () -> run(task));
  }

  /** Makes a change under the lock, and then the calls that it put off. Not re-entrant. */
  void run(Runnable change) {
    call(
        () -> {
          change.run();
          return change;
        });
  }

  /** The same, for a change or a query with a result. */
  <T> T call(Supplier<T> change) {
    T result;
    List<Runnable> calls;
    synchronized (mutex) {
      result = change.get();
      if (deferred.isEmpty()) {
        return result;
      }
      calls = deferred;
      deferred = new ArrayList<>(2);
    }
    makeAll(calls);
    return result;
  }

  /** To be called under the lock. */
  void defer(Runnable call) {
    deferred.add(call);
  }

  /** One listener's failure must not cost the others their permits. */
  private static void makeAll(List<Runnable> calls) {
    RuntimeException failure = null;
    for (Runnable call : calls) {
      try {
        call.run();
      } catch (RuntimeException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
