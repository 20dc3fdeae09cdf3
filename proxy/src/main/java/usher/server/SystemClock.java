package usher.server;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import usher.core.time.Clock;
import usher.core.time.Guarded;

/** Real time. Timers run on one daemon thread. */
public final class SystemClock implements Clock, AutoCloseable {

  private final ScheduledThreadPoolExecutor timers =
      new ScheduledThreadPoolExecutor(
          1, SystemClock::daemon, new ThreadPoolExecutor.DiscardPolicy());

  public SystemClock() {
    timers.setRemoveOnCancelPolicy(true);
  }

  @Override
  public long nanos() {
    return System.nanoTime();
  }

  @Override
  public Timer schedule(long delayNanos, Runnable task) {
    Future<?> future =
        timers.schedule(Guarded.task("A timer", task), delayNanos, TimeUnit.NANOSECONDS);
    return () -> future.cancel(false);
  }

  @Override
  public void close() {
    timers.shutdownNow();
  }

  private static Thread daemon(Runnable body) {
    Thread thread = new Thread(body, "usher-timers");
    thread.setDaemon(true);
    return thread;
  }
}
