package usher.core.admission;

import usher.core.cost.Cost;
import usher.core.cost.Price;

/**
 * What a request was charged, or would have been.
 *
 * @param workNanos the time of one server core that it is expected to take; 0 under a number of
 *     seats, where that is not known
 */
public record Charge(Cost cost, long workNanos) {
  /** For a request that was never priced. */
  public static final Charge NOTHING = new Charge(new Cost(0, 0, 0), 0);

  public boolean isCostly() {
    return workNanos == 0 ? cost.initialSeats() > 1 : workNanos >= Price.COSTLY_NANOS;
  }
}
