package usher.core.queuing.fixed;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The order in which one level's requests go: fair between queues, in seat-seconds.
 *
 * <p>Virtual time counts the service that each active queue is due. A queue's virtual start counts
 * what it has had, and never lags its head's arrival, so an idle queue saves up nothing. Only
 * active queues exist, so a level may have millions.
 */
final class FairQueues {
  private final Map<Integer, Queue> active = new HashMap<>();
  private final Set<Queue> backlogged = new LinkedHashSet<>();
  private double virtualTime;
  private long picks;
  private int lastServed = -1;
  private int waiting;
  private int waitingSeats;

  /** First in, first out. Active while it has a waiting or executing request. */
  static final class Queue {
    private final int index;
    private final Set<FixedJob> jobs = new LinkedHashSet<>();
    private int executing;
    private double waitingWork;
    private double virtualStart;

    private Queue(int index, double virtualStart) {
      this.index = index;
      this.virtualStart = virtualStart;
    }

    private FixedJob head() {
      return jobs.iterator().next();
    }
  }

  int waiting() {
    return waiting;
  }

  int waitingSeats() {
    return waitingSeats;
  }

  /** Shares service given over some time among the active queues. */
  void pass(double seatSeconds) {
    virtualTime = active.isEmpty() ? 0 : virtualTime + seatSeconds / active.size();
  }

  /** The queue of the hand with the least waiting work. */
  int pick(int[] hand) {
    int offset = (int) (picks++ % hand.length);
    int best = -1;
    double least = Double.POSITIVE_INFINITY;
    for (int i = 0; i < hand.length; i++) {
      int index = hand[(offset + i) % hand.length];
      Queue queue = active.get(index);
      double work = queue == null ? 0 : queue.waitingWork;
      if (work < least) {
        least = work;
        best = index;
      }
    }
    return best;
  }

  int length(int index) {
    Queue queue = active.get(index);
    return queue == null ? 0 : queue.jobs.size();
  }

  boolean holds(FixedJob job) {
    return job.queue != null && job.queue.jobs.contains(job);
  }

  void add(int index, FixedJob job) {
    Queue queue = active.computeIfAbsent(index, key -> new Queue(key, virtualTime));
    job.queue = queue;
    job.virtualArrival = virtualTime;
    queue.jobs.add(job);
    backlogged.add(queue);
    count(queue, job, 1);
    settle(queue);
  }

  /** The head that would finish first in virtual time, at its present estimate. */
  @Nullable FixedJob next() {
    Queue best = null;
    double earliest = Double.POSITIVE_INFINITY;
    for (Queue queue : backlogged) {
      double finish = queue.virtualStart + queue.head().work();
      if (best == null || finish < earliest || (finish == earliest && turn(queue) < turn(best))) {
        best = queue;
        earliest = finish;
      }
    }
    if (best == null) {
      return null;
    }
    FixedJob head = best.head();
    count(best, head, -1);
    head.reestimate();
    count(best, head, 1);
    return head;
  }

  void start(FixedJob job) {
    Queue queue = requireNonNull(job.queue);
    queue.executing++;
    queue.virtualStart += job.work();
    lastServed = queue.index;
    remove(job);
  }

  void remove(FixedJob job) {
    Queue queue = requireNonNull(job.queue);
    queue.jobs.remove(job);
    count(queue, job, -1);
    settle(queue);
  }

  void finish(FixedJob job, double seconds) {
    Queue queue = job.queue;
    if (queue != null) {
      queue.executing--;
      queue.virtualStart += job.estimate().initialSeats() * (seconds - FixedJob.GUESSED_SECONDS);
      settle(queue);
    }
  }

  /** Position in a circular scan that begins after the queue last served. */
  private long turn(Queue queue) {
    return Integer.toUnsignedLong(queue.index - lastServed - 1);
  }

  private void count(Queue queue, FixedJob job, int sign) {
    waiting += sign;
    waitingSeats += sign * job.estimate().width();
    queue.waitingWork += sign * job.work();
  }

  private void settle(Queue queue) {
    if (!queue.jobs.isEmpty()) {
      queue.virtualStart = Math.max(queue.virtualStart, queue.head().virtualArrival);
      return;
    }
    queue.waitingWork = 0;
    backlogged.remove(queue);
    if (queue.executing == 0) {
      active.remove(queue.index);
    }
  }
}
