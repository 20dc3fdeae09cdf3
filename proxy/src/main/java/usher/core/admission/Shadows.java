package usher.core.admission;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import usher.core.policy.Flow;
import usher.core.request.Arrival;

/** Observe mode: the turns that are being played out, and what they have come to. */
final class Shadows {
  private final AdmissionContext context;
  private final Set<Shadow> open = new LinkedHashSet<>();
  private Map<String, ShadowTotals> byLevel = new TreeMap<>();

  /** Written under the lock, like all the rest. */
  private volatile boolean observing;

  Shadows(AdmissionContext context) {
    this.context = context;
  }

  boolean isObserving() {
    return observing;
  }

  void setObserving(boolean isObserving) {
    observing = isObserving;
    if (!isObserving) {
      // Newest first, or each that leaves would make room for the next.
      List<Shadow> all = new ArrayList<>(open);
      Collections.reverse(all);
      all.forEach(Shadow::stop);
    }
  }

  Shadow create(Arrival arrival, Flow flow) {
    Shadow shadow = new Shadow(context, this, arrival, flow);
    open.add(shadow);
    return shadow;
  }

  void remove(Shadow shadow) {
    open.remove(shadow);
  }

  void heldBack(Flow flow, ShadowResult result) {
    byLevel.merge(flow.level(), ShadowTotals.of(result), ShadowTotals::plus);
  }

  Map<String, ShadowTotals> takeTotals() {
    Map<String, ShadowTotals> taken = byLevel;
    byLevel = new TreeMap<>();
    return taken;
  }
}
