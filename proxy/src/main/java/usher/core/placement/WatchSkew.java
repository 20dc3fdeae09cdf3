package usher.core.placement;

import java.util.List;
import java.util.function.ToIntFunction;

/** One count of watches, compared between servers and between their zones. */
record WatchSkew(List<EndpointLoad> endpoints, boolean byZone, ToIntFunction<EndpointLoad> count) {
  /** How many more its zone has than the emptiest zone. */
  int zoneLead(EndpointLoad endpoint) {
    int own = ofZone(endpoint);
    int least = own;
    for (EndpointLoad other : endpoints) {
      least = Math.min(least, ofZone(other));
    }
    return own - least;
  }

  /** How many more it has than the emptiest server of its zone. */
  int serverLead(EndpointLoad endpoint) {
    int own = count.applyAsInt(endpoint);
    int least = own;
    for (EndpointLoad other : endpoints) {
      if (shareZone(endpoint, other)) {
        least = Math.min(least, count.applyAsInt(other));
      }
    }
    return own - least;
  }

  int lead(EndpointLoad endpoint) {
    return Math.max(zoneLead(endpoint), serverLead(endpoint));
  }

  /** How many more the one has than the other: as servers within a zone, and otherwise as zones. */
  int gap(EndpointLoad one, EndpointLoad other) {
    return shareZone(one, other)
        ? count.applyAsInt(one) - count.applyAsInt(other)
        : ofZone(one) - ofZone(other);
  }

  private int ofZone(EndpointLoad endpoint) {
    int sum = 0;
    for (EndpointLoad other : endpoints) {
      sum += shareZone(endpoint, other) ? count.applyAsInt(other) : 0;
    }
    return sum;
  }

  /** When spreading by server, all are in one zone. */
  private boolean shareZone(EndpointLoad one, EndpointLoad other) {
    return !byZone || one.zone.equals(other.zone);
  }
}
