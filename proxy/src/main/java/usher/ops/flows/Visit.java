package usher.ops.flows;

import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.admission.Charge;
import usher.core.admission.Permit;
import usher.core.admission.ShadowResult;
import usher.core.request.Arrival;
import usher.core.request.Refusal;
import usher.ops.flows.Tally.Count;
import usher.ops.flows.Tally.Gauge;

/**
 * Counts one request as it passes between the relay and admission. A small request that does not
 * wait takes the ledger's lock twice: when it is let in, and when it ends.
 */
final class Visit implements Admitter.Ticket, Permit {
  /** A response that will soon end is counted in parts of this size. */
  private static final int BATCH_BYTES = 64 << 10;

  private final Ledger ledger;
  private final Entry entry;
  private final Consumer<Admission> listener;
  private final boolean watch;
  private final boolean streams;
  private volatile boolean decided;

  @SuppressWarnings("NullAway.Init") // Set before this is handed out as a ticket.
  private Admitter.Ticket ticket;

  // Set before this is handed out as a permit, and from then on the exchange's thread's.
  @SuppressWarnings("NullAway.Init")
  private Permit permit;

  private int timedSeats;
  private long timedSince;
  private long uncountedBytes;
  private boolean ended;

  Visit(Ledger ledger, Arrival arrival, Consumer<Admission> listener) {
    this.ledger = ledger;
    this.entry = new Entry(ledger, arrival.request(), arrival.user(), arrival.userAgent());
    this.listener = listener;
    this.watch = arrival.request().isWatch();
    this.streams = arrival.request().isLongRunning();
  }

  void ask(Admitter admitter, Arrival arrival) {
    ticket = admitter.admit(arrival, this::decide);
    if (!decided) {
      synchronized (ledger) {
        if (!decided) {
          open();
          entry.setQueued(true);
        }
      }
    }
  }

  @Override
  public void cancel() {
    ticket.cancel();
    if (!decided) {
      synchronized (ledger) {
        if (!decided) {
          open();
          entry.setQueued(false);
        }
      }
    }
  }

  @Override
  public long expectedBytes() {
    return permit.expectedBytes();
  }

  @Override
  public void sentTo(String server) {
    permit.sentTo(server);
  }

  @Override
  public void whenRevoked(Consumer<Refusal> action) {
    permit.whenRevoked(action);
  }

  @Override
  public void responded(int status, boolean statusBody) {
    permit.responded(status, statusBody);
    if (watch && !ended && (status == 200 || status == 101)) {
      synchronized (ledger) {
        open();
        entry.setAtServer(Gauge.WATCHES);
        chargeSeatTime();
      }
    }
  }

  @Override
  public void received(int bytes) {
    permit.received(bytes);
    uncountedBytes += bytes;
    if (streams || uncountedBytes >= BATCH_BYTES) {
      synchronized (ledger) {
        open();
        countBytes();
      }
    }
  }

  @Override
  public void initialEventsEnded() {
    permit.initialEventsEnded();
  }

  @Override
  public void readerPaused(boolean paused) {
    permit.readerPaused(paused);
  }

  @Override
  public void complete(long uncompressedBytes) {
    end();
    permit.complete(uncompressedBytes);
  }

  @Override
  public void abandon() {
    end();
    permit.abandon();
  }

  private void decide(Admission decision) {
    if (decision instanceof Admission.Admitted admitted) {
      admit(admitted);
      listener.accept(admitted.withPermit(this));
      return;
    }
    synchronized (ledger) {
      leaveQueue(decision);
      entry.add(Count.REFUSED, 1);
      entry.waited(decision.waitedNanos());
    }
    listener.accept(decision);
  }

  private void admit(Admission.Admitted admitted) {
    permit = admitted.permit();
    CompletionStage<ShadowResult> rehearsal = admitted.rehearsal();
    synchronized (ledger) {
      leaveQueue(admitted);
      entry.setAtServer(Gauge.RUNNING);
      charge(admitted.charge());
      if (rehearsal == null) {
        entry.waited(admitted.waitedNanos());
      } else {
        entry.setQueued(true);
      }
    }
    if (rehearsal != null) {
      var unused = rehearsal.thenAccept(this::rehearsed);
    }
  }

  private void leaveQueue(Admission decision) {
    decided = true;
    open();
    entry.setQueued(false);
    entry.setLevel(decision.priorityLevel());
  }

  private void rehearsed(ShadowResult rehearsal) {
    synchronized (ledger) {
      open();
      entry.setQueued(false);
      entry.waited(rehearsal.waitedNanos());
      entry.add(Count.WOULD_REFUSE, rehearsal.refusal() == null ? 0 : 1);
    }
  }

  /** Work is the learned price. Under a number of seats there is none, and seat time stands in. */
  private void charge(Charge charge) {
    if (charge.workNanos() > 0) {
      entry.add(Count.WORK_NANOS, charge.workNanos());
    } else {
      timedSeats = charge.cost().width();
      timedSince = ledger.clock.nanos() - charge.cost().additionalLatencyNanos();
    }
  }

  private void chargeSeatTime() {
    if (timedSeats > 0) {
      entry.add(Count.WORK_NANOS, timedSeats * (ledger.clock.nanos() - timedSince));
      timedSeats = 0;
    }
  }

  private void end() {
    if (!ended) {
      ended = true;
      synchronized (ledger) {
        open();
        entry.setAtServer(null);
        countBytes();
        chargeSeatTime();
      }
    }
  }

  private void countBytes() {
    entry.add(Count.BYTES, uncountedBytes);
    uncountedBytes = 0;
  }

  private void open() {
    if (entry.open()) {
      entry.add(Count.REQUESTS, 1);
    }
  }
}
