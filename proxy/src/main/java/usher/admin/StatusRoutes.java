package usher.admin;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import usher.admission.CapacityStatus;
import usher.admission.FlowControl;
import usher.flows.Flows;
import usher.time.Clock;

/** {@code /v1/flows} and {@code /v1/status}: what the page and {@code usher top} show. */
public final class StatusRoutes {
  private static final int MOST_WATCHED = 10;

  /** The API server that usher fronts. */
  public record Server(String url, BooleanSupplier available) {}

  private record Status(
      String upstream,
      boolean upstreamAvailable,
      String mode,
      boolean outsideLoad,
      double uptimeSeconds,
      List<Level> levels,
      List<Lane> lanes,
      List<Routes.WatchCount> mostWatched,
      List<History.Point> history) {}

  private record Level(String name, int nominalSeats, int executingSeats, int queued) {}

  private record Lane(String name, long limitSeats, int executingSeats, int queued) {}

  private StatusRoutes() {}

  public static void addTo(
      Routes routes, Clock clock, FlowControl flowControl, Flows flows, Server server) {
    History history = new History(clock, flowControl, flows);
    routes.add("GET", "/v1/flows", call -> Answer.json(200, Map.of("items", flows.top())));
    routes.add("GET", "/v1/status", call -> Answer.json(200, status(flowControl, history, server)));
  }

  private static Status status(FlowControl flowControl, History history, Server server) {
    Optional<CapacityStatus> capacity = flowControl.capacity();
    return new Status(
        server.url(),
        server.available().getAsBoolean(),
        flowControl.isObserving() ? "observe" : "enforce",
        capacity.map(CapacityStatus::outsideLoad).orElse(false),
        history.uptimeSeconds(),
        flowControl.levels().stream()
            .map(
                level ->
                    new Level(
                        level.name(),
                        level.limits().nominal(),
                        level.seatsInUse(),
                        level.waiting()))
            .toList(),
        capacity.map(CapacityStatus::lanes).orElse(List.of()).stream()
            .map(
                lane ->
                    new Lane(
                        lane.lane().label(),
                        Math.round(lane.limit()),
                        lane.seatsInUse(),
                        lane.waiting()))
            .toList(),
        Routes.watchCounts(flowControl.watches().mostWatched(MOST_WATCHED)),
        history.points());
  }
}
