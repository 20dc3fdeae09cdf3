package usher.core.admission;

import java.util.function.Consumer;
import usher.core.request.Arrival;
import usher.core.request.Refusal;

/** A request that takes no seats, such as an exec or a log. Only an override can refuse it. */
final class Unmetered extends Entrant {
  Unmetered(Surroundings around, Arrival arrival, Consumer<Admission> listener) {
    super(around, arrival, listener);
  }

  @Override
  void begin() {
    Refusal refusal = askRule();
    if (refusal == null) {
      around.roster.add(this);
      decide(new Admission.Admitted(this, "", "", 0, Charge.NOTHING, ruleName(), null));
    } else {
      decide(new Admission.Rejected(refusal, "", "", 0, Charge.NOTHING, ruleName()));
    }
  }

  @Override
  public void cancel() {}

  @Override
  public void responded(int status, boolean statusBody) {}

  @Override
  public void received(int bytes) {}

  @Override
  public void initialEventsEnded() {}

  @Override
  public void readerPaused(boolean paused) {}

  @Override
  public void complete(long uncompressedBytes) {
    abandon();
  }

  @Override
  public void abandon() {
    around.monitor.run(this::leave);
  }
}
