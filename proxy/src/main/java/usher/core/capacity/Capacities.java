package usher.core.capacity;

import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import usher.core.time.Clock;

/**
 * The learned capacities of all the API servers, added up. Placement sends each server its part of
 * the sum, so that part of the load is what its own {@link Capacity} is told of.
 */
public final class Capacities {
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
  private final Supplier<List<? extends ApiServer>> servers;
  private final UnaryOperator<ProbeSender> guard;
  private Map<String, Each> byName = Map.of();
  private Each[] all = {};
  private boolean observing;

  /**
   * @param servers at least one, asked for at every step
   * @param guard makes probes fit for the lock under which this is used
   */
  public Capacities(
      Clock clock, Supplier<List<? extends ApiServer>> servers, UnaryOperator<ProbeSender> guard) {
    this.clock = clock;
    this.servers = servers;
    this.guard = guard;
    followServers();
  }

  public double cheapSeats() {
    return sum(each -> each.capacity.cheap().seats());
  }

  public double costlySeats() {
    return sum(each -> each.capacity.costly().seats());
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
  }

  /** Why the largest server's limit stands where it does. */
  public Constraint constraint(boolean costly) {
    return Arrays.stream(all)
        .filter(each -> each.weight > 0)
        .map(each -> costly ? each.capacity.costly() : each.capacity.cheap())
        .max(Comparator.comparingDouble(Limit::seats))
        .orElseThrow()
        .constraint();
  }

  /**
   * Starts a server's limits from its cores or from earlier runs. Either is 0 if it is not known.
   */
  public void begin(String server, int cores, double rememberedSeats) {
    followServers();
    Each each = byName.get(server);
    if (each != null) {
      each.capacity.begin(cores, rememberedSeats);
    }
  }

  /** By server, the costly seats that are worth remembering. */
  public Map<String, Double> provenSeats() {
    Map<String, Double> proven = new LinkedHashMap<>();
    byName.forEach((name, each) -> proven.put(name, each.capacity.provenSeats()));
    return proven;
  }

  public void sample(String server, LatencySample sample) {
    Each each = named(server);
    // While observing, its time at the server has nothing to do with the lane's seats.
    if (each != null && each.weight > 0 && !observing) {
      each.capacity.sample(
          sample.times(each.weight * each.capacity.costly().seats() / costlySeats()));
    }
  }

  /** To be called every {@link Tuning#stepNanos}. */
  public void step(Load cheap, Load costly) {
    followServers();
    double cheapSeats = cheapSeats();
    double costlySeats = costlySeats();
    for (Each each : all) {
      each.capacity.step(
          cheap.times(each.weight * each.capacity.cheap().seats() / cheapSeats),
          costly.times(each.weight * each.capacity.costly().seats() / costlySeats),
          observing);
    }
  }

  /** What was learned of a server is kept for as long as it is listed. */
  private void followServers() {
    List<? extends ApiServer> listed = servers.get();
    Map<String, Each> kept = new LinkedHashMap<>();
    for (ApiServer server : listed) {
      Each each = byName.get(server.url());
      each = each == null ? new Each(clock, guard.apply(server)) : each;
      each.weight = server.weight();

      server.setCapacity(
          each.capacity.cheap().seats(),
          each.capacity.costly().seats(),
          each.capacity.delayNanos());
      kept.put(server.url(), each);
    }
    byName.values().stream()
        .filter(each -> !kept.containsValue(each))
        .forEach(each -> each.delay.stop());
    byName = kept;
    all = kept.values().toArray(Each[]::new);
    if (sum(each -> 1) == 0) {
      kept.values().forEach(each -> each.weight = 1);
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
