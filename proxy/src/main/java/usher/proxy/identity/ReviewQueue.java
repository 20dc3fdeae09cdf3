package usher.proxy.identity;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Bounds the reviews that are at the server or waiting, and takes them from each line in turn, so
 * that one address with endless tokens delays only itself. Safe on any thread.
 */
final class ReviewQueue {
  static final int MAX_RUNNING = 32;
  static final int MAX_RUNNING_PER_LINE = 16;
  static final long MAX_WAITING_BYTES = 16 << 20;

  private static final int JOB_BYTES = 512;
  private static final int SHORT_LINE = 16;

  private final Map<String, Line> lines = new HashMap<>();
  private final ArrayDeque<Line> turns = new ArrayDeque<>();
  private long waitingBytes;
  private int running;
  private boolean dispatching;

  /** A review. It may stand in several lines, and runs when it first reaches the front of one. */
  static final class Job {
    private final AtomicBoolean started = new AtomicBoolean();
    private final Supplier<CompletableFuture<?>> work;
    private final int bytes;

    Job(int bytes, Supplier<CompletableFuture<?>> work) {
      this.bytes = JOB_BYTES + bytes;
      this.work = work;
    }
  }

  private static final class Line {
    final String name;
    final ArrayDeque<Job> jobs = new ArrayDeque<>();
    int running;
    boolean hasTurn;

    Line(String name) {
      this.name = name;
    }
  }

  private record Started(Line line, Job job) {}

  /** Returns false if there is no room. Short lines have room after long ones have run out. */
  boolean offer(String lineName, Job job) {
    synchronized (this) {
      Line known = lines.get(lineName);
      boolean isShort = known == null || known.jobs.size() < SHORT_LINE;
      if (waitingBytes + job.bytes > (isShort ? 2 : 1) * MAX_WAITING_BYTES) {
        return false;
      }
      Line line = lines.computeIfAbsent(lineName, Line::new);
      line.jobs.add(job);
      waitingBytes += job.bytes;
      reconsider(line);
    }
    dispatch();
    return true;
  }

  /** A loop rather than recursion, since reviews fail at once while the server is down. */
  private void dispatch() {
    synchronized (this) {
      if (dispatching) {
        return;
      }
      dispatching = true;
    }
    for (List<Started> batch = take(); !batch.isEmpty(); batch = take()) {
      for (Started each : batch) {
        CompletableFuture.completedFuture(each.job())
            .thenCompose(job -> job.work.get())
            .whenComplete((result, failure) -> finished(each.line()));
      }
    }
  }

  private synchronized List<Started> take() {
    List<Started> batch = new ArrayList<>();
    while (running < MAX_RUNNING && !turns.isEmpty()) {
      Line line = turns.remove();
      line.hasTurn = false;
      Job job = line.jobs.remove();
      waitingBytes -= job.bytes;
      if (job.started.compareAndSet(false, true)) {
        running++;
        line.running++;
        batch.add(new Started(line, job));
      }
      reconsider(line);
    }
    dispatching = !batch.isEmpty();
    return batch;
  }

  private void finished(Line line) {
    synchronized (this) {
      running--;
      line.running--;
      reconsider(line);
    }
    dispatch();
  }

  private void reconsider(Line line) {
    if (line.jobs.isEmpty() && line.running == 0) {
      lines.remove(line.name);
    } else if (!line.hasTurn && !line.jobs.isEmpty() && line.running < MAX_RUNNING_PER_LINE) {
      line.hasTurn = true;
      turns.add(line);
    }
  }
}
