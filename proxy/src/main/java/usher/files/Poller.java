package usher.files;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import usher.core.time.Guarded;

/** A thread that keeps values current, so that no event loop has to touch a disk. */
public final class Poller implements AutoCloseable {

  private static final Duration USUAL_INTERVAL = Duration.ofMillis(500);

  private final Duration interval;

  private final ScheduledExecutorService thread;

  public Poller(String threadName) {
    this(threadName, USUAL_INTERVAL);
  }

  public Poller(String threadName, Duration interval) {
    this.interval = interval;
    thread =
        Executors.newSingleThreadScheduledExecutor(
            body -> {
              Thread daemon = new Thread(body, threadName);
              daemon.setDaemon(true);
              return daemon;
            });
  }

  public void repeat(Runnable task) {
    repeat(task, interval);
  }

  public void repeatFromNow(Runnable task) {
    repeat(task, Duration.ZERO);
  }

  private void repeat(Runnable task, Duration first) {
    thread.scheduleWithFixedDelay(
        Guarded.task("A periodic task", task),
        first.toMillis(),
        interval.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
