package usher.core.admission;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import usher.core.override.ActiveRule;
import usher.core.override.RuleSet;
import usher.core.policy.Flow;
import usher.core.policy.Policy;
import usher.core.request.Arrival;
import usher.core.watch.WatchQuota;
import usher.core.watch.WatchTracker;

/** What all passages share. Guarded by the monitor, so that a flow's level always exists. */
final class Surroundings {
  final Monitor monitor;
  final Regime regime;
  final WatchTracker watches;
  final WatchQuota quota;
  final Roster roster = new Roster();

  /** Turns that wait or hold seats for requests that did not wait for them. */
  final Set<QueueTurn> rehearsed = new LinkedHashSet<>();

  /** Written under the monitor. */
  volatile boolean observing;

  /** By level, since they were last taken. */
  final Map<String, ShadowTotals> rehearsals = new HashMap<>();

  RuleSet rules = RuleSet.EMPTY;

  /** By schema, then level: an override can send a schema's requests to another. */
  private final Map<String, Map<String, AdmissionObserver.Series>> series = new HashMap<>();

  private final AdmissionObserver observer;
  private Policy policy;

  Surroundings(FlowControl.Setup setup, Monitor monitor, Regime regime, WatchTracker watches) {
    this.monitor = monitor;
    this.regime = regime;
    this.watches = watches;
    this.quota = new WatchQuota(setup.watchLimits());
    this.observer = setup.observer();
    this.policy = setup.policy();
  }

  void setPolicy(Policy newPolicy) {
    policy = newPolicy;
    series.clear();
    regime.configure(newPolicy.levels());
  }

  Policy policy() {
    return policy;
  }

  @Nullable ActiveRule ruleFor(Arrival arrival) {
    return rules.match(arrival.request(), arrival.user(), arrival.userAgent());
  }

  Flow classify(Arrival arrival, @Nullable ActiveRule rule) {
    Flow flow = policy.classify(arrival.request(), arrival.user());
    if (rule == null || !isLimitedLevel(rule.limits().priorityLevel())) {
      return flow;
    }
    // The exempt schema tells no users apart, having had no need to.
    String distinguisher =
        flow.distinguisher().isEmpty() ? arrival.user().name() : flow.distinguisher();
    return new Flow(flow.schema(), distinguisher, rule.limits().priorityLevel());
  }

  AdmissionObserver.Series seriesOf(Flow flow) {
    return series
        .computeIfAbsent(flow.schema(), schema -> new HashMap<>())
        .computeIfAbsent(flow.level(), level -> observer.series(flow.schema(), level));
  }

  /** A rule is judged again only a moment after its level has gone. */
  private boolean isLimitedLevel(String name) {
    return !name.isEmpty()
        && policy.levels().stream().anyMatch(level -> level.name().equals(name) && !level.exempt());
  }
}
