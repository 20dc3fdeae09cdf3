package usher.core.time;

import java.time.Duration;
import java.util.Comparator;
import java.util.TreeSet;

/** Runs timers only when a test advances it. Starts close to overflow, so every test crosses it. */
public final class FakeClock implements Clock {
  private static final long ORIGIN = Long.MAX_VALUE - 2_000_000_000L;

  private record Task(long due, long order, Runnable body) {}

  private final TreeSet<Task> tasks =
      new TreeSet<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::order));
  private volatile long elapsed;
  private long scheduled;

  @Override
  public long nanos() {
    return ORIGIN + elapsed;
  }

  public Duration elapsed() {
    return Duration.ofNanos(elapsed);
  }

  @Override
  public synchronized Timer schedule(long delayNanos, Runnable body) {
    Task task = new Task(elapsed + Math.max(0, delayNanos), scheduled++, body);
    tasks.add(task);
    return () -> cancel(task);
  }

  public void advance(Duration duration) {
    long end = elapsed + duration.toNanos();
    for (Task task = nextDueBy(end); task != null; task = nextDueBy(end)) {
      elapsed = task.due();
      task.body().run();
    }
    elapsed = end;
  }

  public synchronized int pendingTimers() {
    return tasks.size();
  }

  private synchronized void cancel(Task task) {
    tasks.remove(task);
  }

  private synchronized Task nextDueBy(long end) {
    return tasks.isEmpty() || tasks.first().due() > end ? null : tasks.pollFirst();
  }
}
