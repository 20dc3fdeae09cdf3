package usher.lab.load;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * Closed loops: each sends its next request as soon as the last has been served. After a refusal or
 * a failure it waits as long as Retry-After says, or a second. The counts are owned by the lane.
 */
public final class Flood {
  /**
   * Attempts that have ended so far.
   *
   * @param refused answered with a 429
   * @param failures the rest, by cause
   */
  public record Tally(long served, long refused, Map<String, Long> failures) {}

  private final Lane lane;
  private final Map<String, Long> failures = new TreeMap<>();
  private long served;
  private long refused;
  private long serial;

  public Flood(Lane lane) {
    this.lane = lane;
  }

  /** Starts one more loop, which runs until the lane closes. Each request gets a new serial. */
  public void add(Client client, LongFunction<Request> requests, Supplier<Reader> readers) {
    lane.execute(() -> next(client, requests, readers));
  }

  public void add(Client client, Request request) {
    add(client, unused -> request, () -> Reader.EVERYTHING);
  }

  public Tally tally() {
    return lane.ask(() -> new Tally(served, refused, new TreeMap<>(failures)));
  }

  private void next(Client client, LongFunction<Request> requests, Supplier<Reader> readers) {
    client.send(
        requests.apply(++serial),
        readers.get(),
        outcome -> {
          if (outcome.served()) {
            served++;
            next(client, requests, readers);
            return;
          }
          if (outcome.refused()) {
            refused++;
          } else {
            failures.merge(outcome.cause(), 1L, Long::sum);
          }
          lane.after(outcome.retryAfter(), () -> next(client, requests, readers));
        });
  }
}
