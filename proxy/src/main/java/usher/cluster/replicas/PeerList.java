package usher.cluster.replicas;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import usher.core.capacity.ReplicaShare;
import usher.core.watch.WatchKey;

/**
 * The other replicas. One has departed when its Lease stays as it is through several readings in a
 * row, so no clocks are compared and an outage makes nobody depart. Not thread-safe.
 */
final class PeerList {
  static final int READINGS_TO_DEPART = 5;

  /**
   * Shared out equally, so that a quiet replica's clients are served before its demand is heard.
   */
  private static final double RESERVED = 0.2;

  /** Another replica's Lease. */
  record Lease(String name, String resourceVersion, Summary summary) {}

  private record Seen(Lease lease, int unchanged) {}

  private Map<String, Seen> seen = Map.of();
  private List<Lease> present = List.of();

  /** Returns the Leases of those that have departed. */
  List<Lease> read(List<Lease> leases) {
    Map<String, Seen> now = new HashMap<>();
    List<Lease> alive = new ArrayList<>();
    List<Lease> departed = new ArrayList<>();
    for (Lease lease : leases) {
      Seen before = seen.get(lease.name());
      int unchanged =
          before != null && before.lease().resourceVersion().equals(lease.resourceVersion())
              ? Math.min(READINGS_TO_DEPART, before.unchanged() + 1)
              : 0;
      now.put(lease.name(), new Seen(lease, unchanged));
      (unchanged < READINGS_TO_DEPART ? alive : departed).add(lease);
    }
    seen = now;
    present = alive;
    return departed;
  }

  /** The others may have been unable to renew too. */
  void readingFailed() {
    seen = new HashMap<>(seen);
    present.forEach(lease -> seen.put(lease.name(), new Seen(lease, 0)));
  }

  int others() {
    return present.size();
  }

  boolean isFirst(String ownName) {
    return present.stream().allMatch(other -> other.name().compareTo(ownName) > 0);
  }

  /** Given the same summaries, all replicas' shares add up to one. */
  ReplicaShare share(Summary own) {
    return present.isEmpty()
        ? ReplicaShare.WHOLE
        : new ReplicaShare(part(own, Summary::cheap), part(own, Summary::costly));
  }

  Map<WatchKey, Integer> watches() {
    Map<WatchKey, Integer> sum = new HashMap<>();
    present.forEach(
        l -> l.summary().watches().forEach((key, n) -> sum.merge(key, n, Integer::sum)));
    return sum;
  }

  private double part(Summary own, ToLongFunction<Summary> demand) {
    double equal = 1.0 / (present.size() + 1);
    double mine = demand.applyAsLong(own);
    double all = mine + present.stream().map(Lease::summary).mapToLong(demand).sum();
    return all == 0 ? equal : RESERVED * equal + (1 - RESERVED) * mine / all;
  }
}
