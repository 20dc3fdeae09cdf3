package usher.lab.load;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * Closed loops: each sends its next request as soon as the last has been served. After a refusal or
 * a failure it waits as long as Retry-After says, or a second. The counts are owned by one {@link
 * LoadThread}.
 */
public final class Flood {
  /**
   * Attempts that have ended so far.
   *
   * @param refused answered with a 429
   * @param failures the rest, by cause
   */
  public record Tally(long served, long refused, Map<String, Long> failures) {}

  private final LoadThread thread;
  private final Map<String, Long> failures = new TreeMap<>();
  private long served;
  private long refused;
  private long serial;

  public Flood(LoadThread thread) {
    this.thread = thread;
  }

  /** Starts one more loop, which runs until the thread closes. Each request gets a new serial. */
  public void add(Client client, LongFunction<Request> requests, Supplier<BodyReader> readers) {
    thread.execute(() -> next(client, requests, readers));
  }

  public void add(Client client, Request request) {
    add(client, unused -> request, () -> BodyReader.EVERYTHING);
  }

  public Tally tally() {
    return thread.ask(() -> new Tally(served, refused, new TreeMap<>(failures)));
  }

  private void next(Client client, LongFunction<Request> requests, Supplier<BodyReader> readers) {
    client.send(
        requests.apply(++serial),
        readers.get(),
        attempt -> {
          if (attempt.served()) {
            served++;
            next(client, requests, readers);
            return;
          }
          if (attempt.refused()) {
            refused++;
          } else {
            failures.merge(attempt.cause(), 1L, Long::sum);
          }
          thread.after(attempt.retryAfter(), () -> next(client, requests, readers));
        });
  }
}
