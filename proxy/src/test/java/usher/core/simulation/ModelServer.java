package usher.core.simulation;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import usher.core.admission.Permit;
import usher.core.capacity.ProbeSender;
import usher.core.time.FakeClock;

/**
 * An API server as far as flow control can tell: cores that take turns in 10 ms slices as Go's do,
 * an etcd with so many workers, and a network. It knows nothing of usher's estimator.
 */
final class ModelServer {
  static final long MS = 1_000_000;
  private static final long SLICE = 10 * MS;

  /** What one request makes the server do. */
  record Work(long cpu, long bytes, boolean stored, long webhook, int events) {
    static final Work SMALL = new Work(MS / 2, 500, true, 0, 0);

    static Work list(long cpuMillis, long bytes) {
      return new Work(cpuMillis * MS, bytes, true, 0, 0);
    }
  }

  private final FakeClock clock;
  private final Random random;
  final Station cores;
  final Station etcd = new Station(1_000);
  long roundTrip = MS / 2;
  long jitter;
  long etcdNanos = MS / 2;
  long eventNanos = 50_000;
  int refuseAbove = Integer.MAX_VALUE;
  boolean pingAllowed = true;
  boolean probesSlipPast;

  /** How widely the work of like requests varies, as the deviation of its logarithm. */
  double spread;

  double slowdown = 1;

  /** The mean wait in the server's own queue for a priority level, which probes are not in. */
  long queueNanos;

  int inFlight;
  int refusals;
  long bytesInFlight;
  long peakBytes;
  long eventsSent;
  long eventsOwed;
  long peakEventsOwed;

  ModelServer(FakeClock clock, int cores, long seed) {
    this.random = new Random(seed);
    this.clock = clock;
    this.cores = new Station(cores);
  }

  /** Workers that serve a queue in slices, sending a task that is not done to the back. */
  final class Station {
    private record Task(long remaining, Runnable then) {}

    private final Queue<Task> queue = new ArrayDeque<>();
    int workers;
    private int busy;

    Station(int workers) {
      this.workers = workers;
    }

    void run(long nanos, Runnable then) {
      queue.add(new Task(nanos, then));
      serve();
    }

    private void serve() {
      while (busy < workers && !queue.isEmpty()) {
        Task task = queue.remove();
        long slice = Math.min(SLICE, task.remaining());
        busy++;
        clock.schedule(slice, () -> endSlice(task, slice));
      }
    }

    private void endSlice(Task task, long slice) {
      busy--;
      if (task.remaining() > slice) {
        run(task.remaining() - slice, task.then());
      } else {
        task.then().run();
        serve();
      }
    }
  }

  ProbeSender probes() {
    return (target, answer) -> {
      int status = target.equals("/livez/ping") && !pingAllowed ? 403 : 200;
      if (probesSlipPast) {
        clock.schedule(roundTrip, () -> answer.accept(status));
      } else {
        pass(new Work(MS / 10, 0, target.startsWith("/api/"), 0, 0), () -> answer.accept(status));
      }
    };
  }

  /** Serves a request and tells its permit, which the caller then finishes. */
  void serve(Work work, Permit permit, Runnable done) {
    if (inFlight >= refuseAbove) {
      refusals++;
      clock.schedule(
          roundTrip,
          () -> {
            permit.responded("", 429, false);
            done.run();
          });
      return;
    }
    inFlight++;
    bytesInFlight += work.bytes();
    peakBytes = Math.max(peakBytes, bytesInFlight);
    queueAndPass(
        work,
        () -> {
          inFlight--;
          bytesInFlight -= work.bytes();
          fanOut(work.events());
          permit.responded("", 200, true);
          permit.received((int) work.bytes());
          done.run();
        });
  }

  private void queueAndPass(Work work, Runnable done) {
    if (queueNanos == 0) {
      pass(work, done);
    } else {
      clock.schedule((long) (queueNanos * random.nextExponential()), () -> pass(work, done));
    }
  }

  private void pass(Work work, Runnable done) {
    long cpu = (long) (work.cpu() * slowdown * luck());
    Runnable back =
        () ->
            clock.schedule(
                Math.max(0, roundTrip + (long) (jitter * random.nextGaussian())) + work.webhook(),
                done);
    if (work.stored()) {
      cores.run(MS / 20, () -> etcd.run(etcdNanos, () -> cores.run(cpu, back)));
    } else {
      cores.run(cpu, back);
    }
  }

  /** A factor whose mean is 1. */
  private double luck() {
    return spread == 0
        ? 0.8 + 0.4 * random.nextDouble()
        : Math.exp(spread * (random.nextGaussian() - spread / 2));
  }

  private void fanOut(int events) {
    int batch = 20;
    eventsOwed += events;
    peakEventsOwed = Math.max(peakEventsOwed, eventsOwed);
    for (int sent = 0; sent < events; sent += batch) {
      int count = Math.min(batch, events - sent);
      cores.run(
          count * eventNanos,
          () -> {
            eventsOwed -= count;
            eventsSent += count;
          });
    }
  }
}
