package usher.core.capacity;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import usher.core.time.Clock;

/**
 * The learned capacities of all the API servers, added up. Placement sends each server its part of
 * the sum, so that part of the load is what its own {@link Capacity} is told of.
 */
public final class Capacities {
  /**
   * A server to learn about.
   *
   * @param weight how much of its seats count, from 0 to 1
   */
  public record Server(String name, ProbeSender probes, double weight) {}

  /** What is known of one server. */
  public record Learned(String name, double cheapSeats, double costlySeats, long delayNanos) {}

  private static final class Each {
    final ServerDelay delay;
    final Capacity capacity;
    double weight;

    Each(Clock clock, ProbeSender probes) {
      delay = new ServerDelay(clock, probes);
      capacity = new Capacity(clock, delay);
    }
  }

  private final Clock clock;
  private Map<String, Each> byName = Map.of();
  private Each[] all = {};
  private boolean observing;

  public Capacities(Clock clock, List<Server> servers) {
    this.clock = clock;
    setServers(servers);
  }

  /** At least one. What was learned of a name is kept for as long as it is given. */
  public void setServers(List<Server> servers) {
    boolean anyWeight = servers.stream().anyMatch(server -> server.weight() > 0);
    Map<String, Each> kept = new LinkedHashMap<>();
    for (Server server : servers) {
      Each each = byName.get(server.name());
      each = each == null ? new Each(clock, server.probes()) : each;
      each.weight = anyWeight ? server.weight() : 1;
      each.capacity.setObserving(observing);
      kept.put(server.name(), each);
    }
    byName.forEach(
        (name, each) -> {
          if (!kept.containsKey(name)) {
            each.delay.stop();
          }
        });
    byName = kept;
    all = kept.values().toArray(Each[]::new);
  }

  public List<Learned> learned() {
    return byName.entrySet().stream()
        .map(
            entry -> {
              Capacity its = entry.getValue().capacity;
              return new Learned(
                  entry.getKey(), its.cheapSeats(), its.costlySeats(), its.delayNanos());
            })
        .toList();
  }

  public double cheapSeats() {
    return sum(each -> each.capacity.cheapSeats());
  }

  public double costlySeats() {
    return sum(each -> each.capacity.costlySeats());
  }

  public long delayNanos() {
    return (long) (sum(each -> each.capacity.delayNanos()) / sum(each -> 1));
  }

  public long roundTripNanos() {
    return (long) (sum(each -> each.delay.roundTripNanos()) / sum(each -> 1));
  }

  public boolean hasOutsideLoad() {
    return sum(each -> each.capacity.hasOutsideLoad() ? 1 : 0) > 0;
  }

  public void setObserving(boolean isObserving) {
    observing = isObserving;
    byName.values().forEach(each -> each.capacity.setObserving(isObserving));
  }

  public void sample(String server, long kind, long nanos) {
    Each each = named(server);
    if (each != null) {
      each.delay.sample(kind, nanos);
    }
  }

  public void ended(String server, LatencySample sample) {
    Each each = named(server);
    if (each != null && each.weight > 0) {
      each.capacity.ended(sample.times(each.weight * each.capacity.costlySeats() / costlySeats()));
    }
  }

  /** To be called every {@link Capacity#STEP_NANOS}. */
  public void step(Load cheap, Load costly) {
    double cheapSeats = cheapSeats();
    double costlySeats = costlySeats();
    for (Each each : all) {
      each.capacity.step(
          cheap.times(each.weight * each.capacity.cheapSeats() / cheapSeats),
          costly.times(each.weight * each.capacity.costlySeats() / costlySeats));
    }
  }

  private @Nullable Each named(String server) {
    return all.length == 1 ? all[0] : byName.get(server);
  }

  private double sum(ToDoubleFunction<Each> value) {
    double sum = 0;
    for (Each each : all) {
      sum += each.weight * value.applyAsDouble(each);
    }
    return sum;
  }
}
