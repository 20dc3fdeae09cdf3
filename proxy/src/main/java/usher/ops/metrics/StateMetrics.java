package usher.ops.metrics;

import io.prometheus.client.Collector;
import io.prometheus.client.GaugeMetricFamily;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import usher.core.admission.FlowControl;
import usher.core.capacity.Constraint;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.adaptive.CapacityStatus;
import usher.core.queuing.adaptive.CapacityStatus.LaneStatus;

/** Gauges read from flow control at each scrape. */
final class StateMetrics extends Collector {
  /** An aggregated API may accept a watch of any name at all. */
  private static final int MAX_WATCHED_RESOURCES = 2_000;

  private final FlowControl flowControl;

  StateMetrics(FlowControl flowControl) {
    this.flowControl = flowControl;
  }

  @Override
  public List<MetricFamilySamples> collect() {
    List<MetricFamilySamples> families = new ArrayList<>();
    Rows<LevelStatus> levels =
        new Rows<>(flowControl.levels(), "priority_level", LevelStatus::name);
    families.add(
        levels.gauge(
            "nominal_limit_seats",
            "A level's seats by its shares.",
            level -> level.limits().nominal()));
    families.add(
        levels.gauge(
            "lower_limit_seats",
            "A level's seats when it lends all it may.",
            level -> level.limits().lower()));
    families.add(
        levels.gauge(
            "upper_limit_seats",
            "A level's seats when it borrows all it may.",
            level -> level.limits().upper()));
    families.add(
        levels.gauge(
            "current_limit_seats",
            "The seats that a level may use now.",
            LevelStatus::currentLimit));
    families.add(openWatches());
    flowControl.capacity().ifPresent(capacity -> families.addAll(capacity(capacity)));
    return families;
  }

  private GaugeMetricFamily openWatches() {
    var family =
        new GaugeMetricFamily(
            "usher_open_watches",
            "Watches that the server has accepted.",
            List.of("group", "resource"));
    flowControl.watches().acceptedByResource().entrySet().stream()
        .limit(MAX_WATCHED_RESOURCES)
        .forEach(
            count ->
                family.addMetric(
                    List.of(count.getKey().apiGroup(), count.getKey().resource()),
                    count.getValue()));
    return family;
  }

  private static List<GaugeMetricFamily> capacity(CapacityStatus capacity) {
    Rows<LaneStatus> lanes = new Rows<>(capacity.lanes(), "lane", lane -> lane.lane().label());
    var binding =
        new GaugeMetricFamily(
            "usher_binding_limit",
            "1 for the limit that holds a lane's waiting requests back.",
            List.of("lane", "limit"));
    for (LaneStatus lane : capacity.lanes()) {
      for (Constraint limit : Constraint.values()) {
        binding.addMetric(
            List.of(lane.lane().label(), limit.label()), limit == lane.constraint() ? 1 : 0);
      }
    }
    return List.of(
        binding,
        lanes.gauge(
            "lane_limit_seats",
            "The seats that the server is found to bear in a lane.",
            LaneStatus::limit),
        lanes.gauge("lane_executing_seats", "Seats held in a lane.", LaneStatus::seatsInUse),
        lanes.gauge("lane_inqueue_requests", "Requests waiting in a lane.", LaneStatus::waiting),
        new GaugeMetricFamily(
            "usher_server_round_trip_seconds",
            "What a probe takes on the idle server.",
            capacity.roundTripNanos() / 1e9),
        new GaugeMetricFamily(
            "usher_server_delay_seconds",
            "The server's delay beyond its round trip.",
            capacity.delayNanos() / 1e9),
        new GaugeMetricFamily(
            "usher_outside_load",
            "1 while cutting seats does not lower the server's delay.",
            capacity.outsideLoad() ? 1 : 0));
  }

  private record Rows<T>(List<T> rows, String label, Function<T, String> labelValue) {
    GaugeMetricFamily gauge(String name, String help, ToDoubleFunction<T> value) {
      var family = new GaugeMetricFamily("usher_" + name, help, List.of(label));
      rows.forEach(
          row -> family.addMetric(List.of(labelValue.apply(row)), value.applyAsDouble(row)));
      return family;
    }
  }
}
