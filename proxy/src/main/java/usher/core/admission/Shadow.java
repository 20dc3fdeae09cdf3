package usher.core.admission;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Observation;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.time.Clock;

/**
 * Plays out the turn of a request that observe mode has let go ahead. It queues like any other, and
 * once started holds its seats for as long as the request would take on a server with no queue or,
 * where that cannot be estimated, for as long as it really took. Used under the lock.
 *
 * <p>Invariant: the place, the seats and the timer are each given back exactly once.
 */
final class Shadow implements Applicant {
  private enum State {
    NEW,
    QUEUED,
    SEATED,
    OVER
  }

  private final AdmissionContext context;
  private final Shadows shadows;
  private final Arrival arrival;
  private final Flow flow;
  private final SeatObserver.Series series;
  private final Job job;
  private final long wentAheadAt;
  private final CompletableFuture<ShadowResult> result = new CompletableFuture<>();
  private State state = State.NEW;
  private int queuedSeats;
  private long seatedAt;
  private Clock.@Nullable Timer timer;

  /** The request's work at the server, once that has ended or been foretold. */
  private @Nullable Observation work;

  @SuppressWarnings(
      "NullAway") // The scheduler keeps this as the applicant, and calls it only later.
  Shadow(AdmissionContext context, Shadows shadows, Arrival arrival, Flow flow) {
    this.context = context;
    this.shadows = shadows;
    this.arrival = arrival;
    this.flow = flow;
    this.series = context.seats().series(flow);
    this.wentAheadAt = context.lock().nanos();
    this.job = context.job(arrival, flow, this);
  }

  Job job() {
    return job;
  }

  CompletionStage<ShadowResult> result() {
    return result;
  }

  boolean isWaiting() {
    return state == State.QUEUED;
  }

  @Override
  public void queued(int queueLength) {
    state = State.QUEUED;
    queuedSeats = job.estimate().width();
    series.queued(queuedSeats, queueLength);
    timer = context.atWaitLimit(arrival, this::timeOut);
  }

  @Override
  public void started() {
    decide(null, State.SEATED);
    seatedAt = context.lock().nanos();
    series.taken(job.estimate().width());
    long unloaded = context.estimator().unloadedNanos(job.estimate());
    if (unloaded > 0) {
      work = new Observation(200, true, 0, unloaded, unloaded, true, false);
    }
    if (work != null) {
      // Never at once: the scheduler is not to be called back.
      timer = context.lock().schedule(work.nanos(), this::release);
    }
  }

  @Override
  public void refused(Reason reason, int retryAfterSeconds) {
    decide(AdmissionContext.refusal(flow, reason, retryAfterSeconds), State.OVER);
  }

  @Override
  public void released() {
    series.released(
        job.estimate().width(), context.lock().nanos() - seatedAt, arrival.request().isWatch());
  }

  /** The request's work at the server has ended. A turn that began later than it ends later too. */
  void finish(Observation seen) {
    if (work == null) {
      work = seen;
      if (state == State.SEATED && shadows.isObserving() && seatedAt != wentAheadAt) {
        timer = context.lock().schedule(seatedAt - wentAheadAt, this::release);
      } else {
        release();
      }
    }
  }

  /** Enforcing begins: real requests are not to wait behind those that have been served. */
  void stop() {
    if (isWaiting()) {
      decide(null, State.OVER);
      job.withdraw();
    } else {
      release();
    }
  }

  private void timeOut() {
    if (isWaiting() && !job.startAtWaitLimit()) {
      refused(Reason.TIME_OUT, job.adviseRetry(true));
      job.withdraw();
    }
  }

  private void decide(@Nullable Refusal refusal, State next) {
    ShadowResult outcome = new ShadowResult(context.waitedNanos(arrival), refusal);
    context.lock().defer(() -> result.complete(outcome));
    if (isWaiting() || refusal != null) {
      shadows.heldBack(flow, outcome);
    }
    if (isWaiting()) {
      series.dequeued(queuedSeats);
    }
    enter(next);
  }

  private void release() {
    if (state == State.SEATED && work != null) {
      enter(State.OVER);
      context.finish(arrival, job, work);
    }
  }

  private void enter(State next) {
    state = next;
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
    if (next == State.OVER) {
      shadows.remove(this);
    }
  }
}
