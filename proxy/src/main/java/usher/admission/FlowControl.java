package usher.admission;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import usher.capacity.ProbeSender;
import usher.policy.Flow;
import usher.policy.Policy;
import usher.queuing.LevelStatus;
import usher.request.RequestInfo;
import usher.request.User;
import usher.time.Clock;
import usher.watch.WatchLimits;
import usher.watch.WatchQuota;
import usher.watch.WatchTracker;

/** Admission as a whole. Safe on any thread. Its timers run for as long as its clock does. */
public final class FlowControl implements Admitter {
  private final Monitor monitor;
  private final WatchTracker watches = new WatchTracker();
  private final Regime regime;
  private final Passage.Surroundings surroundings;
  private final AdmissionObserver observer;

  /** By schema. Guarded by the monitor, like the policy, so that a flow's level always exists. */
  private final Map<String, AdmissionObserver.Series> series = new HashMap<>();

  private Policy policy;

  /** What both kinds of flow control are given. */
  public record Setup(
      Clock clock, Policy policy, WatchLimits watchLimits, AdmissionObserver observer) {}

  private FlowControl(Setup setup, BiFunction<Monitor, WatchTracker, Regime> regimes) {
    this.monitor = new Monitor(setup.clock());
    this.policy = setup.policy();
    this.observer = setup.observer();
    this.regime = monitor.call(() -> regimes.apply(monitor, watches));
    this.surroundings =
        new Passage.Surroundings(monitor, regime, watches, new WatchQuota(setup.watchLimits()));
  }

  /** With a number of seats. */
  public static FlowControl fixed(Setup setup, int seats) {
    return new FlowControl(
        setup,
        (monitor, watches) -> new FixedRegime(monitor, seats, setup.policy().levels(), watches));
  }

  /** With {@code seats: auto}. The random numbers spread Retry-After. */
  public static FlowControl adaptive(Setup setup, ProbeSender probes, RandomGenerator random) {
    return new FlowControl(
        setup,
        (monitor, watches) ->
            new AdaptiveRegime(
                monitor, guarded(probes, monitor), random, setup.policy().levels(), watches));
  }

  @Override
  public Ticket admit(Arrival arrival, Consumer<Admission> listener) {
    if (isSkipped(arrival.request())) {
      listener.accept(new Admission.Admitted(Unmetered.INSTANCE, "", "", 0));
      return Unmetered.INSTANCE;
    }
    return monitor.call(
        () -> {
          Flow flow = policy.classify(arrival.request(), arrival.user());
          Passage passage = new Passage(surroundings, arrival, flow, seriesOf(flow), listener);
          passage.begin();
          return passage;
        });
  }

  @Override
  public boolean needsCreateName(RequestInfo request) {
    return regime instanceof AdaptiveRegime
        && request.verb().equals("create")
        && request.name().isEmpty()
        && watches.hasNamedWatches(request);
  }

  /** Waiting and running requests keep their levels. */
  public void setPolicy(Policy newPolicy) {
    monitor.run(
        () -> {
          policy = newPolicy;
          series.clear();
          regime.configure(newPolicy.levels());
        });
  }

  /** Changes nothing. */
  public Explanation explain(RequestInfo request, User user) {
    if (isSkipped(request)) {
      return Explanation.SKIPPED;
    }
    Arrival arrival = new Arrival(request, user, "", "", "", 0, "", monitor.nanos());
    return monitor.call(() -> regime.explain(arrival, policy.classify(request, user)));
  }

  public WatchTracker watches() {
    return watches;
  }

  public List<LevelStatus> levels() {
    return monitor.call(regime::levels);
  }

  /** Empty under a number of seats. */
  public Optional<CapacityStatus> capacity() {
    return regime instanceof AdaptiveRegime adaptive
        ? Optional.of(monitor.call(adaptive::status))
        : Optional.empty();
  }

  private AdmissionObserver.Series seriesOf(Flow flow) {
    return series.computeIfAbsent(flow.schema(), schema -> observer.series(schema, flow.level()));
  }

  private static boolean isSkipped(RequestInfo request) {
    return request.isLongRunning() && !request.isWatch();
  }

  /** Probes are sent outside the lock, and answered inside it. */
  private static ProbeSender guarded(ProbeSender probes, Monitor monitor) {
    return (target, answer) ->
        monitor.defer(
            () -> probes.send(target, status -> monitor.run(() -> answer.accept(status))));
  }
}
