package usher.core.capacity;

import usher.core.cost.LearnedEstimator;
import usher.core.cost.Observation;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;

/**
 * One costly request's time at the server.
 *
 * @param kind the same for requests that take alike for a response of one size
 * @param laneSeats the mean of the lane's seats in use meanwhile, its own included
 */
public record LatencySample(
    long kind, Ending ending, long bytes, long nanos, int width, double laneSeats) {
  /** A larger response's time says more about its size than about the server's delay. */
  static final long SMALL_RESPONSE_BYTES = 32 << 10;

  public static LatencySample of(Arrival arrival, Observation seen, int width, double laneSeats) {
    RequestInfo request = arrival.request();
    // A watch's client may leave once it has the initial events, and that is still a fair sample.
    boolean sent = seen.whole() || (request.isWatch() && seen.bytes() > SMALL_RESPONSE_BYTES);
    boolean comparable = (request.isList() || request.isWatch()) && !seen.heldBack();
    Ending ending =
        !seen.succeeded() || !sent ? Ending.FAILED : comparable ? Ending.COMPARABLE : Ending.SERVED;
    return new LatencySample(
        LearnedEstimator.kindOf(arrival), ending, seen.bytes(), seen.nanos(), width, laneSeats);
  }

  /** What its time can tell. */
  public enum Ending {
    /** A whole list or a watch's initial events, read promptly. */
    COMPARABLE,
    /** It succeeded, but a slow reader or a webhook may have taken the time. */
    SERVED,
    FAILED
  }

  /** A round is as many requests as run at once. */
  double partOfRound() {
    return Math.min(1, width / laneSeats);
  }

  /** Whether this sample, ending now, began under a limit set then, which takes a step to apply. */
  boolean beganUnderLimit(long setAt, long now) {
    return now - nanos - setAt >= Capacity.STEP_NANOS;
  }

  /** The same sample, in a lane that was so many times as full. */
  LatencySample times(double factor) {
    return new LatencySample(kind, ending, bytes, nanos, width, laneSeats * factor);
  }
}
