package usher.core.time;

/** Monotonic time and timers. Readings may overflow: compare them only by subtraction. */
public interface Clock {
  long nanos();

  /** Runs a short task that never blocks, later and on any thread, but never inside this call. */
  Timer schedule(long delayNanos, Runnable task);

  /** A scheduled task. One that has already begun may still run after it is cancelled. */
  interface Timer {
    void cancel();
  }
}
