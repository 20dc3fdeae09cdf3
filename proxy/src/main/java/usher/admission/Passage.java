package usher.admission;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.cost.Observation;
import usher.policy.Flow;
import usher.queuing.Applicant;
import usher.request.Reason;
import usher.request.Refusal;
import usher.request.RequestInfo;
import usher.time.Clock;
import usher.watch.WatchQuota;
import usher.watch.WatchTracker;

/**
 * One request's way through admission: its ticket while it waits, and then its permit.
 *
 * <p>Invariant: it gets at most one decision, and whatever it took (a place in a queue, seats, a
 * watch's quota and count, timers) is given back exactly once, however it ends. All state but the
 * meter's is guarded by the monitor.
 */
final class Passage implements Admitter.Ticket, Permit, Applicant, InitialEvents.Listener {
  /** A response that has waited this long in all for its reader is no longer the server's work. */
  private static final long STALL_NANOS = 50_000_000;

  /** What all passages share. */
  record Surroundings(Monitor monitor, Regime regime, WatchTracker watches, WatchQuota quota) {}

  private enum State {
    NEW,
    WAITING,
    /** At the server, and holding seats. */
    RUNNING,
    /** At the server without seats: an established watch, or a response with a slow reader. */
    OPEN,
    ENDED
  }

  private final Surroundings around;
  private final Arrival arrival;
  private final Flow flow;
  private final AdmissionObserver.Series series;
  private final Consumer<Admission> listener;
  private final Regime.Claim claim;
  private final ResponseMeter meter = new ResponseMeter();

  private State state = State.NEW;
  private int queuedSeats;
  private boolean holdsQuota;
  private boolean learned;

  /** The wait limit, and later the check for a stalled reader. */
  private Clock.@Nullable Timer timer;

  private WatchTracker.@Nullable Registration registration;
  private @Nullable InitialEvents initialEvents;

  @SuppressWarnings("NullAway") // The regime keeps this as the applicant, and calls it only later.
  Passage(
      Surroundings around,
      Arrival arrival,
      Flow flow,
      AdmissionObserver.Series series,
      Consumer<Admission> listener) {
    this.around = around;
    this.arrival = arrival;
    this.flow = flow;
    this.series = series;
    this.listener = listener;
    this.claim = around.regime().claim(arrival, flow, this);
  }

  void begin() {
    if (request().isWatch()) {
      holdsQuota = around.quota().tryTake(arrival.credential());
      if (!holdsQuota) {
        refused(Reason.WATCH_LIMIT, claim.adviseRetry(false));
        return;
      }
    }
    claim.enqueue();
  }

  @Override
  public void queued(int queueLength) {
    state = State.WAITING;
    queuedSeats = claim.cost().width();
    series.queued(queuedSeats, queueLength);
    timer =
        around
            .monitor()
            .schedule(request().waitLimitNanos() - (now() - arrival.arrivedAt()), this::timeOut);
  }

  @Override
  public void started() {
    long now = now();
    long waited = now - arrival.arrivedAt();
    leaveQueue(State.RUNNING);
    meter.start(now);
    series.started(claim.cost().width(), waited);
    if (request().isWatch()) {
      registration = around.watches().register(request());
    } else if (request().isWrite()) {
      series.wakes(claim.interestedWatches());
    }
    decide(new Admission.Admitted(this, flow.schema(), flow.level(), waited));
  }

  @Override
  public void refused(Reason reason, int retryAfterSeconds) {
    long waited = now() - arrival.arrivedAt();
    leaveQueue(State.ENDED);
    forgetWatch();
    series.refused(reason, waited);
    Refusal refusal =
        new Refusal(reason, "priority level \"" + flow.level() + "\"", retryAfterSeconds);
    decide(new Admission.Rejected(refusal, flow.schema(), flow.level(), waited));
  }

  @Override
  public void released() {
    series.released(claim.cost().width(), now() - meter.startedAt(), request().isWatch());
  }

  @Override
  public void cancel() {
    around
        .monitor()
        .run(
            () -> {
              if (state == State.WAITING) {
                leaveQueue(State.ENDED);
                forgetWatch();
                claim.withdraw();
              }
            });
  }

  @Override
  public void responded(int status, boolean statusBody) {
    // A WebSocket watch is accepted with a 101.
    boolean accepted = request().isWatch() && (status == 200 || status == 101);
    meter.responded(accepted ? 200 : status, statusBody, now());
    if (accepted) {
      around.monitor().run(this::watchAccepted);
    }
  }

  @Override
  public void received(int bytes) {
    meter.received(bytes, now());
  }

  @Override
  public void initialEventsEnded() {
    long now = now();
    around.monitor().run(() -> ended(now, true));
  }

  @Override
  public void readerPaused(boolean paused) {
    meter.setPaused(paused, now());
    if (paused) {
      around
          .monitor()
          .run(
              () -> {
                if (timer == null) {
                  checkForStall();
                }
              });
    }
  }

  @Override
  public void complete(long uncompressedBytes) {
    end(meter.observe(now(), true, uncompressedBytes));
  }

  @Override
  public void abandon() {
    end(meter.observe(now(), false, 0));
  }

  @Override
  public void quiet() {
    giveSeatsBack(meter.observe(now(), true, 0));
  }

  @Override
  public void ended(long at, boolean whole) {
    if (state == State.RUNNING || state == State.OPEN) {
      conclude(meter.observe(at, whole, 0));
    }
  }

  private void watchAccepted() {
    if (state != State.RUNNING || registration == null || initialEvents != null) {
      return;
    }
    registration.accept();
    initialEvents = new InitialEvents(around.monitor(), meter, around.regime()::quietNanos, this);
    if (claim.endsAtHeaders()) {
      quiet();
    }
  }

  private void timeOut() {
    if (state == State.WAITING) {
      refused(Reason.TIME_OUT, claim.adviseRetry(true));
      claim.withdraw();
    }
  }

  private void checkForStall() {
    timer = null;
    if (state != State.RUNNING || !claim.yieldsWhenStalled()) {
      return;
    }
    long remaining = STALL_NANOS - meter.pausedNanos(now());
    if (remaining <= 0) {
      claim.unread(true);
      giveSeatsBack(meter.observe(now(), false, 0));
    } else if (meter.isPaused()) {
      timer = around.monitor().schedule(remaining, this::checkForStall);
    }
  }

  private void end(Observation seen) {
    around
        .monitor()
        .run(
            () -> {
              if (state == State.RUNNING || state == State.OPEN) {
                forgetWatch();
                // A watch that ends early may be an error inside a 200, which says nothing of its
                // size.
                conclude(request().isWatch() ? seen.cutShort() : seen);
                claim.unread(false);
                state = State.ENDED;
              }
            });
  }

  /** Learns first, so that the requests which the freed seats go to are priced by it. */
  private void conclude(Observation seen) {
    if (initialEvents != null) {
      initialEvents.cancel();
      initialEvents = null;
    }
    if (!learned) {
      learned = true;
      claim.learn(seen);
    }
    if (seen.whole()) {
      claim.unread(false);
    }
    giveSeatsBack(seen);
  }

  private void giveSeatsBack(Observation seen) {
    if (state == State.RUNNING) {
      state = State.OPEN;
      cancelTimer();
      claim.finish(seen);
    }
  }

  private void leaveQueue(State next) {
    if (state == State.WAITING) {
      series.dequeued(queuedSeats);
      cancelTimer();
    }
    state = next;
  }

  private void forgetWatch() {
    if (holdsQuota) {
      holdsQuota = false;
      around.quota().giveBack(arrival.credential());
    }
    if (registration != null) {
      registration.close();
    }
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }

  private void decide(Admission admission) {
    around.monitor().defer(() -> listener.accept(admission));
  }

  private RequestInfo request() {
    return arrival.request();
  }

  private long now() {
    return around.monitor().nanos();
  }
}
