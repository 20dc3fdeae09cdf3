package usher.capacity;

/**
 * One replica's parts of the server, each above 0 and at most 1. {@link Capacity} reckons in the
 * seats of all replicas together, so what goes in is scaled up and what comes out is scaled down.
 */
public record Share(double cheap, double costly) {
  public static final Share WHOLE = new Share(1, 1);

  public Load cheapOfAll(Load own) {
    return ofAll(own, cheap);
  }

  public Load costlyOfAll(Load own) {
    return ofAll(own, costly);
  }

  public Lap ofAll(Lap own) {
    return new Lap(
        own.kind(), own.ending(), own.bytes(), own.nanos(), own.width(), own.laneSeats() / costly);
  }

  public double cheapSeats(double ofAll) {
    return cheap * ofAll;
  }

  public double costlySeats(double ofAll) {
    return costly * ofAll;
  }

  private static Load ofAll(Load own, double part) {
    return new Load(
        (int) (own.seats() / part),
        (int) (own.peakSeats() / part),
        own.full(),
        own.strangerWaits(),
        (long) (own.workNanos() / part));
  }
}
