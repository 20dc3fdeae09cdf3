package usher.core.admission;

import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Observation;
import usher.core.policy.Flow;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.request.RequestInfo;
import usher.core.time.Clock;
import usher.core.watch.WatchTracker;

/**
 * One request's way through admission: its ticket while it waits, and then its permit.
 *
 * <p>Invariant: it gets at most one decision, and whatever it took (its turn, a watch's quota and
 * count, timers) is given back exactly once, however it ends. All state but the meter's is guarded
 * by the monitor.
 */
final class Passage extends Entrant implements QueueTurn.Holder, InitialEvents.Listener {
  /** A response that has waited this long in all for its reader is no longer the server's work. */
  private static final long STALL_NANOS = 50_000_000;

  private enum State {
    WAITING,
    /** At the server, which is working on it. */
    RUNNING,
    /** At the server without seats: an established watch, or a response with a slow reader. */
    OPEN,
    ENDED
  }

  private final ResponseMeter meter = new ResponseMeter();

  private volatile String server = "";

  /** Set before the decision is delivered, and read only after it. */
  private long expectedBytes;

  private QueueTurn turn;
  private State state = State.WAITING;
  private boolean holdsQuota;
  private boolean learned;
  private Clock.@Nullable Timer stallCheck;
  private WatchTracker.@Nullable Registration registration;
  private @Nullable InitialEvents initialEvents;

  @SuppressWarnings("NullAway") // The turn calls its holder only later.
  Passage(Surroundings around, Arrival arrival, Consumer<Admission> listener) {
    super(around, arrival, listener);
    this.turn = new QueueTurn(around, arrival, around.classify(arrival, rule()), this);
  }

  @Override
  void begin() {
    Refusal overridden = askRule();
    if (overridden != null) {
      turnAway(overridden);
      return;
    }
    around.roster.add(this);
    CompletionStage<ShadowResult> rehearsal = around.observing ? turn.rehearse() : null;
    holdsQuota = request().isWatch() && around.quota.tryTake(arrival.credential());
    if (request().isWatch() && !holdsQuota) {
      turn.refused(Reason.WATCH_LIMIT, turn.claim.adviseRetry(false));
    } else {
      turn.claim.enqueue();
    }
    if (rehearsal != null) {
      letIn(rehearsal);
    }
  }

  boolean isWaiting() {
    return state == State.WAITING;
  }

  boolean hasEnded() {
    return state == State.ENDED;
  }

  void turnAway(Refusal refusal) {
    turn.refuse(refusal);
  }

  /** Changes queues if its rule now names another level. The wait limit runs on. */
  void requeueIfMoved() {
    Flow flow = around.classify(arrival, rule());
    if (isWaiting() && !flow.level().equals(turn.flow.level())) {
      turn.withdraw();
      turn = new QueueTurn(around, arrival, flow, this);
      turn.claim.enqueue();
    }
  }

  /** Observing begins. */
  void stopWaiting() {
    if (state == State.WAITING) {
      letIn(turn.rehearse());
    }
  }

  @Override
  public void granted() {
    letIn(null);
  }

  @Override
  public void refused(Refusal refusal) {
    leave();
    decide(
        new Admission.Rejected(
            refusal, turn.flow.schema(), turn.flow.level(), waited(), turn.charge(), ruleName()));
  }

  @Override
  public void cancel() {
    around.monitor.run(
        () -> {
          if (state == State.WAITING) {
            leave();
            turn.withdraw();
          }
        });
  }

  @Override
  public long expectedBytes() {
    return expectedBytes;
  }

  @Override
  public void sentTo(String name) {
    server = name;
  }

  @Override
  public void responded(int status, boolean statusBody) {
    // A WebSocket watch is accepted with a 101.
    boolean accepted = request().isWatch() && (status == 200 || status == 101);
    meter.responded(accepted ? 200 : status, statusBody, now());
    if (accepted) {
      around.monitor.run(this::watchAccepted);
    } else if (status == 101) {
      // A tunnel to an aggregated API may stay open for hours, and is no work for the server.
      around.monitor.run(() -> giveSeatsBack(meter.observe(now(), false, 0)));
    }
  }

  @Override
  public void received(int bytes) {
    meter.received(bytes, now());
  }

  @Override
  public void initialEventsEnded() {
    long now = now();
    around.monitor.run(() -> ended(now, true));
  }

  @Override
  public void readerPaused(boolean paused) {
    meter.setPaused(paused, now());
    if (paused) {
      around.monitor.run(
          () -> {
            if (stallCheck == null) {
              checkForStall();
            }
          });
    } else if (request().isWatch()) {
      // A list's memory is held until its end; a watch that reads again may go on for an hour.
      around.monitor.run(
          () -> {
            if (initialEvents == null) {
              turn.setUnread(false);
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

  private void letIn(@Nullable CompletionStage<ShadowResult> rehearsal) {
    long now = now();
    state = State.RUNNING;
    expectedBytes = turn.claim.measuredBytes();
    meter.start(now);
    if (request().isWatch()) {
      registration = around.watches.register(request());
    }
    long waited = now - arrival.arrivedAt();
    decide(
        new Admission.Admitted(
            this,
            turn.flow.schema(),
            turn.flow.level(),
            waited,
            turn.charge(),
            ruleName(),
            rehearsal));
  }

  private void watchAccepted() {
    if (state != State.RUNNING || registration == null || initialEvents != null) {
      return;
    }
    registration.accept();
    initialEvents = new InitialEvents(around.monitor, meter, around.regime::quietNanos, this);
    if (turn.claim.endsAtHeaders()) {
      quiet();
    }
  }

  private void checkForStall() {
    stallCheck = null;
    if (state != State.RUNNING || !turn.claim.yieldsWhenStalled()) {
      return;
    }
    long remaining = STALL_NANOS - meter.pausedNanos(now());
    if (remaining <= 0) {
      turn.setUnread(true);
      giveSeatsBack(meter.observe(now(), false, 0));
    } else if (meter.isPaused()) {
      stallCheck = around.monitor.schedule(remaining, this::checkForStall);
    }
  }

  private void end(Observation seen) {
    around.monitor.run(
        () -> {
          if (state == State.RUNNING || state == State.OPEN) {
            forgetWatch();
            // A watch that ends early may be an error inside a 200, which says nothing of its size.
            conclude(request().isWatch() ? seen.cutShort() : seen);
            turn.setUnread(false);
            leave();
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
      turn.claim.learn(seen, server);
    }
    if (seen.whole()) {
      turn.setUnread(false);
    }
    giveSeatsBack(seen);
  }

  private void giveSeatsBack(Observation seen) {
    if (state == State.RUNNING) {
      state = State.OPEN;
      if (stallCheck != null) {
        stallCheck.cancel();
        stallCheck = null;
      }
      if (request().isWatch()) {
        settle();
      }
      turn.finish(seen);
    }
  }

  @Override
  void leave() {
    state = State.ENDED;
    forgetWatch();
    super.leave();
  }

  private void forgetWatch() {
    if (holdsQuota) {
      holdsQuota = false;
      around.quota.giveBack(arrival.credential());
    }
    if (registration != null) {
      registration.close();
    }
  }

  private RequestInfo request() {
    return arrival.request();
  }

  private long now() {
    return around.monitor.nanos();
  }
}
