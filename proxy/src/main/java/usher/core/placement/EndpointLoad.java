package usher.core.placement;

import java.util.HashMap;
import java.util.Map;

/** One server as placement sees it: what is known of it, and what it has been given. */
public final class EndpointLoad {
  private final String name;

  /** Holds no zeros, so open watches bound it. */
  final Map<String, Integer> watchesByResource = new HashMap<>();

  String zone = "";
  double weight;
  String version = "";
  long oldestResourceVersion;

  // Capacity writes these, without the lock that guards the rest.
  volatile double cheapSeats = 1;
  volatile double costlySeats = 1;
  volatile long delayNanos;

  private int watches;
  private int requests;
  private int costlyLists;

  public EndpointLoad(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public void setZone(String newZone) {
    zone = newZone;
  }

  /** From 0, for a server that is to get nothing, to 1. */
  public void setWeight(double newWeight) {
    weight = newWeight;
  }

  /** Empty while it is not known. */
  public void setVersion(String newVersion) {
    version = newVersion;
  }

  public String version() {
    return version;
  }

  /** Whether a client that has seen this version would notice no change. Empty suits all. */
  public boolean suits(String seen) {
    return seen.isEmpty() || version.isEmpty() || version.equals(seen);
  }

  /** A watch that resumes from before this would get a 410 here. */
  public void setOldestResourceVersion(long oldest) {
    oldestResourceVersion = oldest;
  }

  public void setCapacity(double cheap, double costly, long delay) {
    cheapSeats = cheap;
    costlySeats = costly;
    delayNanos = delay;
  }

  public int watches() {
    return watches;
  }

  public int watchesOf(String resource) {
    return watchesByResource.getOrDefault(resource, 0);
  }

  /** Open requests other than watches. */
  public int requests() {
    return requests;
  }

  public int costlyLists() {
    return costlyLists;
  }

  void count(PlacementHint hint, int change) {
    if (hint.kind() == PlacementHint.Kind.WATCH) {
      watches += change;
      watchesByResource.merge(hint.resource(), change, (was, by) -> was == -by ? null : was + by);
    } else {
      requests += change;
      costlyLists += hint.kind() == PlacementHint.Kind.COSTLY_LIST ? change : 0;
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
