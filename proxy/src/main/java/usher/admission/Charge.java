package usher.admission;

import usher.cost.Cost;

/**
 * What a request was charged, or would have been.
 *
 * @param workNanos the time of one server core that it is expected to take; 0 under a number of
 *     seats, where that is not known
 */
public record Charge(Cost cost, long workNanos) {
  /** For a request that was never priced. */
  public static final Charge NOTHING = new Charge(new Cost(0, 0, 0), 0);
}
