package usher.placement;

import java.util.List;
import java.util.function.ToIntFunction;

/** One count of watches, compared between servers and between their zones. */
record Tally(List<Site> sites, boolean byZone, ToIntFunction<Site> count) {
  /** How many more its zone has than the emptiest zone. */
  int zoneLead(Site site) {
    int own = ofZone(site);
    int least = own;
    for (Site other : sites) {
      least = Math.min(least, ofZone(other));
    }
    return own - least;
  }

  /** How many more it has than the emptiest server of its zone. */
  int serverLead(Site site) {
    int own = count.applyAsInt(site);
    int least = own;
    for (Site other : sites) {
      if (shareZone(site, other)) {
        least = Math.min(least, count.applyAsInt(other));
      }
    }
    return own - least;
  }

  int lead(Site site) {
    return Math.max(zoneLead(site), serverLead(site));
  }

  /** How many more the one has than the other: as servers within a zone, and otherwise as zones. */
  int gap(Site one, Site other) {
    return shareZone(one, other)
        ? count.applyAsInt(one) - count.applyAsInt(other)
        : ofZone(one) - ofZone(other);
  }

  private int ofZone(Site site) {
    int sum = 0;
    for (Site other : sites) {
      sum += shareZone(site, other) ? count.applyAsInt(other) : 0;
    }
    return sum;
  }

  /** When spreading by server, all are in one zone. */
  private boolean shareZone(Site one, Site other) {
    return !byZone || one.zone.equals(other.zone);
  }
}
