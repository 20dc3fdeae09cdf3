package usher.core.admission;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import usher.core.capacity.Capacities;
import usher.core.capacity.ProbeSender;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.override.ActiveRule;
import usher.core.override.RuleSet;
import usher.core.policy.Policy;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.adaptive.CapacityStatus;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.time.Clock;
import usher.core.watch.WatchLimits;
import usher.core.watch.WatchTracker;

/** Admission as a whole. Safe on any thread. Its timers run for as long as its clock does. */
public final class FlowControl implements Admitter {
  private final Monitor monitor;
  private final WatchTracker watches = new WatchTracker();
  private final Regime regime;
  private final Surroundings around;

  /** What both kinds of flow control are given. */
  public record Setup(
      Clock clock, Policy policy, WatchLimits watchLimits, AdmissionObserver observer) {}

  private FlowControl(Setup setup, BiFunction<Monitor, WatchTracker, Regime> regimes) {
    this.monitor = new Monitor(setup.clock());

    this.regime = monitor.call(() -> regimes.apply(monitor, watches));
    this.around = new Surroundings(setup, monitor, regime, watches);
  }

  /** With a number of seats. */
  public static FlowControl fixed(Setup setup, int seats) {
    return new FlowControl(
        setup,
        (monitor, watches) -> new FixedRegime(monitor, seats, setup.policy().levels(), watches));
  }

  /** With {@code seats: auto}, for one server. The random numbers spread Retry-After. */
  public static FlowControl adaptive(Setup setup, ProbeSender probes, RandomGenerator random) {
    return adaptive(setup, List.of(new Capacities.Server("", probes, 1)), random);
  }

  public static FlowControl adaptive(
      Setup setup, List<Capacities.Server> servers, RandomGenerator random) {
    return new FlowControl(
        setup,
        (monitor, watches) ->
            new AdaptiveRegime(
                monitor, guarded(servers, monitor), random, setup.policy().levels(), watches));
  }

  @Override
  public Ticket admit(Arrival arrival, Consumer<Admission> listener) {
    boolean skipped = isSkipped(arrival.request());
    return monitor.call(
        () -> {
          Entrant entrant =
              skipped
                  ? new Unmetered(around, arrival, listener)
                  : new Passage(around, arrival, listener);
          entrant.begin();
          return entrant;
        });
  }

  @Override
  public boolean needsCreateName(RequestInfo request) {
    return regime instanceof AdaptiveRegime
        && request.verb().equals("create")
        && request.name().isEmpty()
        && watches.hasNamedWatches(request);
  }

  @Override
  public boolean denies(Arrival arrival) {
    return monitor.call(
        () -> {
          ActiveRule rule = around.ruleFor(arrival);
          return rule != null && rule.limits().deny();
        });
  }

  /** Waiting and running requests keep their levels. */
  public void setPolicy(Policy newPolicy) {
    monitor.run(() -> around.setPolicy(newPolicy));
  }

  public Policy policy() {
    return monitor.call(around::policy);
  }

  /** The rules bite at once, on waiting requests and open watches too. */
  public void setRules(RuleSet rules) {
    monitor.run(
        () -> {
          if (!rules.rules().equals(around.rules.rules())) {
            around.rules = rules;
            RuleChange.apply(around.roster.newestFirst());
          }
        });
  }

  /**
   * While observing, every request is let in at once, those that wait now too, and only its turn is
   * played out.
   */
  public void setObserving(boolean observing) {
    monitor.run(
        () -> {
          around.observing = observing;
          regime.setObserving(observing);
          if (observing) {
            for (Entrant entrant : around.roster.newestFirst()) {
              if (entrant instanceof Passage passage) {
                passage.stopWaiting();
              }
            }
          } else {
            // Newest first, or each that leaves would make room for the next.
            List<QueueTurn> turns = new ArrayList<>(around.rehearsed);
            Collections.reverse(turns);
            turns.forEach(QueueTurn::endRehearsal);
          }
        });
  }

  public boolean isObserving() {
    return around.observing;
  }

  /** By level, what observe mode has spared requests since the last call. */
  public Map<String, ShadowTotals> takeRehearsals() {
    return monitor.call(
        () -> {
          Map<String, ShadowTotals> taken = new TreeMap<>(around.rehearsals);
          around.rehearsals.clear();
          return taken;
        });
  }

  public Explanation explain(RequestInfo request, User user) {
    return explain(request, user, "");
  }

  /** Changes nothing. */
  public Explanation explain(RequestInfo request, User user, String userAgent) {
    Arrival arrival = new Arrival(request, user, "", userAgent, "", 0, "", monitor.nanos());
    return monitor.call(
        () -> {
          ActiveRule rule = around.ruleFor(arrival);
          Explanation explanation =
              isSkipped(request)
                  ? Explanation.SKIPPED
                  : regime.explain(arrival, around.classify(arrival, rule));
          return rule == null ? explanation : explanation.under(rule.rule());
        });
  }

  /** Returns what has been learned of each: nothing, under a number of seats. */
  public List<Capacities.Learned> setServers(List<Capacities.Server> servers) {
    return regime instanceof AdaptiveRegime adaptive
        ? monitor.call(() -> adaptive.setServers(guarded(servers, monitor)))
        : List.of();
  }

  /** Limits this replica to its part of the server. */
  public void setShare(ReplicaShare share) {
    monitor.run(() -> regime.setShare(share));
  }

  public ShareDemand demand() {
    return monitor.call(regime::demand);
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

  private static boolean isSkipped(RequestInfo request) {
    return request.isLongRunning() && !request.isWatch();
  }

  private static List<Capacities.Server> guarded(List<Capacities.Server> servers, Monitor monitor) {
    return servers.stream()
        .map(s -> new Capacities.Server(s.name(), guarded(s.probes(), monitor), s.weight()))
        .toList();
  }

  /** Probes are sent outside the lock, and answered inside it. */
  private static ProbeSender guarded(ProbeSender probes, Monitor monitor) {
    return (target, answer) ->
        monitor.defer(
            () -> probes.send(target, status -> monitor.run(() -> answer.accept(status))));
  }
}
