package usher.admission;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import usher.policy.Flow;
import usher.policy.Policy;
import usher.watch.WatchQuota;
import usher.watch.WatchTracker;

/** What all passages share. Guarded by the monitor, so that a flow's level always exists. */
final class Surroundings {
  final Monitor monitor;
  final Regime regime;
  final WatchTracker watches;
  final WatchQuota quota;
  final Roster<Passage> roster = new Roster<>();

  /** Turns that wait or hold seats for requests that did not wait for them. */
  final Set<Turn> rehearsed = new LinkedHashSet<>();

  /** Written under the monitor. */
  volatile boolean observing;

  private final AdmissionObserver observer;
  private final Map<String, AdmissionObserver.Series> seriesBySchema = new HashMap<>();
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
    seriesBySchema.clear();
    regime.configure(newPolicy.levels());
  }

  Flow classify(Arrival arrival) {
    return policy.classify(arrival.request(), arrival.user());
  }

  AdmissionObserver.Series seriesOf(Flow flow) {
    return seriesBySchema.computeIfAbsent(
        flow.schema(), schema -> observer.series(schema, flow.level()));
  }
}
