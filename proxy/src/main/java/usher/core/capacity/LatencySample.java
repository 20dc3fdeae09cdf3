package usher.core.capacity;

/**
 * One costly request's time at the server.
 *
 * @param kind the same for requests that take alike for a response of one size
 * @param laneSeats the mean of the lane's seats in use meanwhile, its own included
 */
public record LatencySample(
    long kind, Ending ending, long bytes, long nanos, int width, double laneSeats) {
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
