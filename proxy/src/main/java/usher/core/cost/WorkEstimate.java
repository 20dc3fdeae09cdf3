package usher.core.cost;

/**
 * What a request is expected to take of the server. It holds its width in seats from dispatch until
 * the additional latency has passed after it finishes; its response is not delayed by that.
 *
 * @param finalSeats stands for sending a write's event to its watches
 * @param workNanos the time of one core, events included; 0 under a number of seats, where it is
 *     not estimated
 * @param bytes the size of its response, or 0
 */
public record WorkEstimate(
    int initialSeats,
    int finalSeats,
    long additionalLatencyNanos,
    long workNanos,
    long bytes,
    Basis basis) {
  /** What an estimate rests on. */
  public enum Basis {
    MEASURED,
    PRESUMED,
    /** A list or a watch that may be of any size, though nothing suggests that it is large. */
    UNMEASURED,
    /**
     * It takes long, in a webhook or an aggregated API, or in work that cannot be told from those.
     */
    SLOW
  }

  /** Seats that stand for one busy core. A seat is a millisecond of work in flight. */
  public static final int CORE_SEATS = 16;

  /** The work of the smallest request. */
  public static final long SEAT_NANOS = 1_000_000;

  /** Work from which a request holds a core for a whole time slice, and so delays others. */
  public static final long COSTLY_NANOS = 10_000_000;

  /** For a request that takes no seats. */
  public static final WorkEstimate NOTHING = new WorkEstimate(0, 0, 0);

  public static final WorkEstimate ONE_SEAT = new WorkEstimate(1, 0, 0);
  static final WorkEstimate SMALLEST = new WorkEstimate(1, 0, 0, SEAT_NANOS, 0, Basis.PRESUMED);

  /** In seats alone, as the API server makes it. */
  public WorkEstimate(int initialSeats, int finalSeats, long additionalLatencyNanos) {
    this(initialSeats, finalSeats, additionalLatencyNanos, 0, 0, Basis.PRESUMED);
  }

  public int width() {
    return Math.max(initialSeats, finalSeats);
  }

  public boolean measured() {
    return basis == Basis.MEASURED || (basis == Basis.SLOW && bytes > 0);
  }

  public boolean hasWork() {
    return workNanos > 0;
  }

  public boolean costly() {
    return hasWork() ? workNanos >= COSTLY_NANOS : initialSeats > 1;
  }
}
