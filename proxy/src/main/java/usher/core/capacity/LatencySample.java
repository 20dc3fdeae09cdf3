package usher.core.capacity;

import usher.core.cost.Observation;
import usher.core.cost.Shape;
import usher.core.request.Arrival;
import usher.core.request.Fingerprint;
import usher.core.request.RequestInfo;

/**
 * One costly request's time at the server.
 *
 * @param kind the same for requests that take alike for a response of one size
 * @param comparable false if a slow reader or a webhook may have taken the time
 * @param pace nanoseconds a byte
 * @param laneSeats the mean of the lane's seats in use meanwhile, its own included
 */
public record LatencySample(
    long kind, boolean comparable, double pace, long nanos, int width, double laneSeats) {
  /** Below this, a response's time does not depend on its size. */
  private static final double MIN_BYTES = 100_000;

  /** Of a request that succeeded. */
  public static LatencySample of(Arrival arrival, Observation seen, int width, double laneSeats) {
    RequestInfo request = arrival.request();
    double bytes = Math.max(MIN_BYTES, (double) seen.bytes());
    // A watch's client may leave once it has the initial events, and that is still a fair sample.
    boolean whole = request.isWatch() || (request.isList() && seen.whole());
    return new LatencySample(
        Fingerprint.add(
            Fingerprint.add(Shape.family(request), arrival.accept()), Math.getExponent(bytes)),
        whole && !seen.heldBack(),
        (double) Math.max(1, seen.nanos()) / bytes,
        seen.nanos(),
        width,
        laneSeats);
  }

  /** A round is as many requests as run at once. */
  double partOfRound() {
    return Math.min(1, width / laneSeats);
  }

  /** The same sample, in a lane that was so many times as full. */
  LatencySample times(double factor) {
    return new LatencySample(kind, comparable, pace, nanos, width, laneSeats * factor);
  }
}
