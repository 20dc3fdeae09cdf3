package usher.core.capacity;

/**
 * One replica's parts of the server, each above 0 and at most 1. {@link Capacity} reckons in the
 * seats of all replicas together, so what goes in is scaled up and what comes out is scaled down.
 */
public record ReplicaShare(double cheap, double costly) {
  public static final ReplicaShare WHOLE = new ReplicaShare(1, 1);

  public Load cheapOfAll(Load own) {
    return own.times(1 / cheap);
  }

  public Load costlyOfAll(Load own) {
    return own.times(1 / costly);
  }

  /** A list may overrun a replica's limit while it runs, but the others average only theirs. */
  public LatencySample ofAll(LatencySample own, double ownLimit) {
    double others = Math.min(own.laneSeats(), ownLimit) * (1 / costly - 1);
    return own.times(1 + others / own.laneSeats());
  }

  public double cheapSeats(double ofAll) {
    return cheap * ofAll;
  }

  public double costlySeats(double ofAll) {
    return costly * ofAll;
  }
}
