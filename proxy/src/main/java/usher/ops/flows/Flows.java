package usher.ops.flows;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.time.Clock;
import usher.ops.flows.Tally.Count;
import usher.ops.flows.Tally.Gauge;

/** An admitter that passes everything on to another, and counts it. Safe on any thread. */
public final class Flows implements Admitter {
  private final Admitter admitter;
  private final Ledger ledger;

  /**
   * One kind of request that a client has made of late.
   *
   * @param userAgent the product alone
   * @param request has no name, and no query but a limit if it is paged
   * @param requestsPerSecond shared evenly among a shape's namespaces, like the watches
   */
  public record Sample(
      User user,
      String userAgent,
      RequestInfo request,
      double requestsPerSecond,
      int openWatches) {}

  /** Everyone's requests over some time. Would-be waits and refusals count as if they were real. */
  public record Interval(long requests, long refused, long meanWaitNanos, long longestWaitNanos) {}

  public Flows(Admitter admitter, Clock clock) {
    this.admitter = admitter;
    this.ledger = new Ledger(clock);
  }

  @Override
  public Ticket admit(Arrival arrival, Consumer<Admission> listener) {
    Visit visit = new Visit(ledger, arrival, listener);
    visit.ask(admitter, arrival);
    return visit;
  }

  @Override
  public boolean needsCreateName(RequestInfo request) {
    return admitter.needsCreateName(request);
  }

  @Override
  public boolean denies(Arrival arrival) {
    return admitter.denies(arrival);
  }

  /**
   * Counts a refusal that was not admission's, as when the server is down.
   *
   * @param counted whether the request had already been put to {@link #admit}
   */
  public void refusedElsewhere(RequestInfo request, User user, String userAgent, boolean counted) {
    Entry entry = new Entry(ledger, request, user, userAgent);
    synchronized (ledger) {
      entry.open();
      entry.add(Count.REQUESTS, counted ? 0 : 1);
      entry.add(Count.REFUSED, 1);
    }
  }

  /** The last ten seconds or so, with fleets folded, the costliest first. */
  public List<FlowStats> top() {
    List<Row> rows = ledger.copies();
    return Fleets.fold(rows, ledger.moment());
  }

  /** The same time, by client, shape and namespace, with nothing folded. */
  public List<Sample> samples() {
    List<Sample> samples = new ArrayList<>();
    double seconds = Tally.seconds(ledger.moment());
    for (Row row : ledger.copies()) {
      User user = new User(row.client.user(), "", row.groups, Map.of());
      for (KindTally shape : row.shapes) {
        List<String> namespaces = shape.namespaces.isEmpty() ? List.of("") : shape.namespaces;
        int parts = namespaces.size();
        for (int i = 0; i < parts; i++) {
          samples.add(
              new Sample(
                  user,
                  row.client.userAgent(),
                  shape.shape.example(namespaces.get(i)),
                  shape.tally.get(Count.REQUESTS) / seconds / parts,
                  (shape.tally.get(Gauge.WATCHES) + i) / parts));
        }
      }
    }
    return samples;
  }

  /** What has happened since the last call. */
  public Interval takeInterval() {
    Tally tally = ledger.takeInterval();
    return new Interval(
        tally.get(Count.REQUESTS),
        tally.get(Count.REFUSED) + tally.get(Count.WOULD_REFUSE),
        tally.get(Count.WAIT_NANOS) / Math.max(1, tally.get(Count.DECISIONS)),
        tally.get(Count.MAX_WAIT_NANOS));
  }
}
