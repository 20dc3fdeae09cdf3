package usher.core.admission;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Observation;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.time.Clock;

/**
 * One request's place in a queue, and then its seats. Used under the monitor.
 *
 * <p>In observe mode the request goes ahead without it, and the turn is only rehearsed: it queues
 * like any other, and once started holds its seats for as long as the request would have taken on a
 * calm server or, where the regime cannot tell, for as long as it really took.
 *
 * <p>Invariant: the place, the seats and the timer are each given back exactly once.
 */
final class QueueTurn implements Applicant {
  /** Hears how a turn comes out, unless it is rehearsed. Must not call back into the turn. */
  interface Holder {
    void granted();

    void refused(Refusal refusal);
  }

  private enum State {
    NEW,
    WAITING,
    SEATED,
    OVER
  }

  final Flow flow;
  final Regime.Claim claim;
  private final Surroundings around;
  private final Arrival arrival;
  private final AdmissionObserver.Series series;
  private final Holder holder;

  private State state = State.NEW;
  private int queuedSeats;
  private long seatedAt;
  private Clock.@Nullable Timer timer;

  private @Nullable CompletableFuture<ShadowResult> rehearsal;
  private long wentAheadAt;

  /** The request's work at the server, once that has ended or been foretold. */
  private @Nullable Observation work;

  @SuppressWarnings("NullAway") // The regime keeps this as the applicant, and calls it only later.
  QueueTurn(Surroundings around, Arrival arrival, Flow flow, Holder holder) {
    this.around = around;
    this.arrival = arrival;
    this.flow = flow;
    this.series = around.seriesOf(flow);
    this.holder = holder;
    this.claim = around.regime.claim(arrival, flow, this);
  }

  Charge charge() {
    return new Charge(claim.cost(), claim.workNanos());
  }

  /** The request goes to the server now, whatever becomes of its turn. */
  CompletionStage<ShadowResult> rehearse() {
    rehearsal = new CompletableFuture<>();
    wentAheadAt = now();
    claim.goAhead();
    around.rehearsed.add(this);
    return rehearsal;
  }

  /** Enforcing begins: real requests are not to wait behind those that have been served. */
  void endRehearsal() {
    around.rehearsed.remove(this);
    if (state == State.WAITING) {
      report(null, true);
      withdraw();
    } else if (state == State.SEATED && work != null) {
      vacate();
    }
  }

  @Override
  public void queued(int queueLength) {
    state = State.WAITING;
    queuedSeats = claim.cost().width();
    series.queued(queuedSeats, queueLength);
    timer = around.monitor.schedule(arrival.request().waitLimitNanos() - waited(), this::timeOut);
  }

  @Override
  public void started() {
    boolean queued = state == State.WAITING;
    leaveQueue(State.SEATED);
    seatedAt = now();
    series.started(claim.cost().width(), seatedAt - arrival.arrivedAt());
    if (arrival.request().isWrite()) {
      series.wakes(claim.interestedWatches());
    }
    if (rehearsal == null) {
      holder.granted();
      return;
    }
    report(null, queued);
    long calm = claim.calmNanos();
    if (calm > 0) {
      work = new Observation(200, true, 0, calm, calm, true, false);
    }
    if (work != null) {
      timer = around.monitor.schedule(work.nanos(), this::vacate);
    }
  }

  @Override
  public void refused(Reason reason, int retryAfterSeconds) {
    refused(new Refusal(reason, "priority level \"" + flow.level() + "\"", retryAfterSeconds));
  }

  /** Refuses a turn that is new or waiting, for a reason that is not the scheduler's. */
  void refuse(Refusal refusal) {
    boolean queued = state == State.WAITING;
    refused(refusal);
    if (queued) {
      claim.withdraw();
    }
  }

  private void refused(Refusal refusal) {
    leaveQueue(State.OVER);
    series.refused(refusal.reason(), waited());
    if (rehearsal == null) {
      holder.refused(refusal);
    } else {
      around.rehearsed.remove(this);
      report(refusal, true);
    }
  }

  @Override
  public void released() {
    series.released(claim.cost().width(), now() - seatedAt, arrival.request().isWatch());
  }

  /** Leaves the queue, if it is in one. */
  void withdraw() {
    if (state == State.WAITING) {
      leaveQueue(State.OVER);
      claim.withdraw();
    }
  }

  /** The server's work is over, or waits for a slow reader. */
  void finish(Observation seen) {
    if (work != null) {
      return;
    }
    work = seen;
    if (state != State.SEATED) {
      return;
    }
    // A rehearsed turn began this much later than its request, and so ends later too.
    long lag = rehearsal == null || !around.observing ? 0 : seatedAt - wentAheadAt;
    if (lag > 0) {
      timer = around.monitor.schedule(lag, this::vacate);
    } else {
      vacate();
    }
  }

  /** Counts a response against its user while a slow reader holds it. */
  void setUnread(boolean unread) {
    // A waiting turn's price may still change, and would then not be taken back as it was added.
    if (state != State.WAITING) {
      claim.unread(unread);
    }
  }

  private void vacate() {
    if (state == State.SEATED && work != null) {
      state = State.OVER;
      cancelTimer();
      if (rehearsal != null) {
        around.rehearsed.remove(this);
      }
      claim.finish(work);
    }
  }

  private void timeOut() {
    if (state == State.WAITING) {
      refused(Reason.TIME_OUT, claim.adviseRetry(true));
      claim.withdraw();
    }
  }

  private void report(@Nullable Refusal refusal, boolean heldBack) {
    CompletableFuture<ShadowResult> result = rehearsal;
    if (result != null) {
      ShadowResult outcome = new ShadowResult(waited(), refusal);
      around.monitor.defer(() -> result.complete(outcome));
      if (heldBack) {
        around.rehearsals.merge(flow.level(), ShadowTotals.of(outcome), ShadowTotals::plus);
      }
    }
  }

  private void leaveQueue(State next) {
    if (state == State.WAITING) {
      series.dequeued(queuedSeats);
      cancelTimer();
    }
    state = next;
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }

  private long waited() {
    return now() - arrival.arrivedAt();
  }

  private long now() {
    return around.monitor.nanos();
  }
}
