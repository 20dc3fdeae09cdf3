package usher.lab.load;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/**
 * An open loop: requests leave on a fixed schedule, whatever became of the earlier ones, and are
 * timed from when they were due. So a stall cannot hide by holding requests back. As client-go
 * does, it retries a 429 up to ten times. Owned by the client's thread.
 */
public final class Pacer {
  private static final int RETRIES = 10;

  private final List<Client> clients;
  private final LoadThread thread;
  private final long period;
  private final long count;
  private final LongFunction<Request> requests;
  private final long start = System.nanoTime();
  private final List<Sample> samples = new ArrayList<>();

  private Pacer(List<Client> clients, Duration period, long count, LongFunction<Request> requests) {
    this.clients = clients;
    this.thread = clients.get(0).thread();
    this.count = count;
    this.period = period.toNanos();
    this.requests = requests;
  }

  /** Runs until the client's thread closes. Requests are numbered from 1. */
  public static Pacer start(Client client, Duration period, LongFunction<Request> requests) {
    return start(List.of(client), period, Long.MAX_VALUE, requests);
  }

  /**
   * Sends {@code count} requests, from clients of one thread in turn. With no period, all at once.
   */
  public static Pacer start(
      List<Client> clients, Duration period, long count, LongFunction<Request> requests) {
    Pacer pacer = new Pacer(clients, period, count, requests);
    pacer.thread.execute(pacer::tick);
    return pacer;
  }

  /** The requests that were due from {@code from} until before {@code until}. */
  public List<Sample> between(long from, long until) {
    List<Sample> all = thread.ask(() -> List.copyOf(samples));
    long now = System.nanoTime();
    return all.stream()
        .filter(sample -> sample.due() - from >= 0 && sample.due() - until < 0)
        .map(sample -> sample.at(now))
        .toList();
  }

  private void tick() {
    long due;
    while ((due = start + samples.size() * period) - System.nanoTime() <= 0) {
      samples.add(new Sample(due, 0, false, 0, 0, null));
      attempt(samples.size() - 1, requests.apply(samples.size()));
      if (samples.size() == count) {
        return;
      }
    }
    thread.after(Duration.ofNanos(due - System.nanoTime()), this::tick);
  }

  private void attempt(int index, Request request) {
    clients
        .get(index % clients.size())
        .send(
            request,
            request.isWatch() ? timedUntilOpen(index) : BodyReader.EVERYTHING,
            attempt -> {
              Sample before = samples.get(index);
              if (before.finished()) {
                return;
              }
              int refusals = before.refusals() + (attempt.refused() ? 1 : 0);
              int serverRefusals = before.serverRefusals() + (attempt.refusedByServer() ? 1 : 0);
              boolean again = attempt.refused() && refusals <= RETRIES;
              String fault = again || attempt.served() ? null : attempt.cause();
              long nanos = System.nanoTime() - before.due();
              samples.set(
                  index, new Sample(before.due(), nanos, !again, refusals, serverRefusals, fault));
              if (again) {
                thread.after(attempt.retryAfter(), () -> attempt(index, request));
              }
            });
  }

  /** A watch stays open, and counts as served once it is accepted. */
  private BodyReader timedUntilOpen(int index) {
    return new EventReader(Long.MAX_VALUE) {
      @Override
      public void opened() {
        Sample before = samples.get(index);
        samples.set(
            index,
            new Sample(
                before.due(),
                System.nanoTime() - before.due(),
                true,
                before.refusals(),
                before.serverRefusals(),
                null));
      }
    };
  }
}
