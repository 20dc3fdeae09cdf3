package usher.lab.load;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import usher.lab.LabException;

/** Watches that read every event. One that ends is not opened again. Owned by the lane. */
public final class Audience {
  private static final Duration OPENING = Duration.ofSeconds(60);

  /**
   * What the watches have seen so far.
   *
   * @param dropped those that ended, by cause
   */
  public record Tally(int opened, long events, Map<String, Long> dropped) {}

  private final Lane lane;
  private final List<EventReader> watches = new ArrayList<>();
  private final Map<String, Long> dropped = new TreeMap<>();

  public Audience(Lane lane) {
    this.lane = lane;
  }

  /** Opens {@code each} more watches for each client, and waits until all have been accepted. */
  public void open(List<Client> clients, int each, Request watch) {
    Semaphore answered = new Semaphore(0);
    int before = tally().opened();
    int wanted = clients.size() * each;
    for (Client client : clients) {
      for (int i = 0; i < each; i++) {
        lane.execute(() -> open(client, watch, answered));
      }
    }
    try {
      boolean inTime = answered.tryAcquire(wanted, OPENING.toSeconds(), TimeUnit.SECONDS);
      Tally tally = tally();
      if (tally.opened() - before < wanted) {
        throw new LabException(
            "only %d of %d watches opened: %s"
                .formatted(
                    tally.opened() - before,
                    wanted,
                    inTime ? tally.dropped() : "the rest were refused or kept waiting"));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LabException("interrupted while opening watches");
    }
  }

  public Tally tally() {
    return lane.ask(
        () ->
            new Tally(
                watches.size(),
                watches.stream().mapToLong(EventReader::events).sum(),
                new TreeMap<>(dropped)));
  }

  private void open(Client client, Request watch, Semaphore answered) {
    EventReader reader =
        new EventReader(Long.MAX_VALUE) {
          @Override
          public void opened() {
            watches.add(this);
            answered.release();
          }
        };
    client.send(
        watch,
        reader,
        outcome -> {
          if (outcome.refused()) {
            lane.after(outcome.retryAfter(), () -> open(client, watch, answered));
            return;
          }
          dropped.merge(outcome.cause(), 1L, Long::sum);
          if (outcome.status() / 100 != 2) {
            answered.release();
          }
        });
  }
}
