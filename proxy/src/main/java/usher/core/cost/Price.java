package usher.core.cost;

/**
 * A learned price.
 *
 * @param workNanos the time of one server core that the request is expected to take, events
 *     included
 * @param bytes the expected size of its response
 * @param measured false while the price is a presumption
 */
public record Price(Cost cost, long workNanos, long bytes, boolean measured) {
  /** Seats that stand for one busy core. A seat is a millisecond of work in flight. */
  public static final int CORE_SEATS = 16;

  /** The work of the smallest request. */
  public static final long SEAT_NANOS = 1_000_000;

  /** Work from which a request holds a core for a whole time slice, and so delays others. */
  public static final long COSTLY_NANOS = 10_000_000;

  static final Price SMALLEST = new Price(Cost.ONE_SEAT, SEAT_NANOS, 0, true);

  public boolean costly() {
    return workNanos >= COSTLY_NANOS;
  }
}
