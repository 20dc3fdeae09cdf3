package usher.lab.load;

import static usher.lab.LabException.orFail;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import usher.lab.LabException;

/**
 * Watches that read every event. One that ends is not opened again. Owned by one {@link
 * LoadThread}.
 */
public final class Audience {
  private static final int OPENING_SECONDS = 60;

  /**
   * What the watches have seen so far. The names are those of the load test's JSON.
   *
   * @param causes why the dropped ones ended
   */
  public record Tally(int opened, long events, long dropped, Map<String, Long> causes) {}

  private final LoadThread thread;
  private final List<EventReader> watches = new ArrayList<>();
  private final Map<String, Long> dropped = new TreeMap<>();

  public Audience(LoadThread thread) {
    this.thread = thread;
  }

  /** Opens {@code each} more watches for each client, and waits until all have been accepted. */
  public void open(List<Client> clients, int each, Request watch) {
    Semaphore answered = new Semaphore(0);
    int before = tally().opened();
    int wanted = clients.size() * each;
    for (Client client : clients) {
      for (int i = 0; i < each; i++) {
        thread.execute(() -> open(client, watch, answered));
      }
    }
    boolean inTime =
        orFail(
            "cannot open watches",
            () -> answered.tryAcquire(wanted, OPENING_SECONDS, TimeUnit.SECONDS));
    Tally tally = tally();
    if (tally.opened() - before < wanted) {
      Object why = inTime ? tally.causes() : "the rest were refused or kept waiting";
      throw new LabException(
          "only %d of %d watches opened: %s".formatted(tally.opened() - before, wanted, why));
    }
  }

  public Tally tally() {
    return thread.ask(
        () ->
            new Tally(
                watches.size(),
                watches.stream().mapToLong(EventReader::events).sum(),
                dropped.values().stream().mapToLong(Long::longValue).sum(),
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
        attempt -> {
          if (attempt.refused()) {
            thread.after(attempt.retryAfter(), () -> open(client, watch, answered));
            return;
          }
          dropped.merge(attempt.cause(), 1L, Long::sum);
          if (!attempt.succeeding()) {
            answered.release();
          }
        });
  }
}
