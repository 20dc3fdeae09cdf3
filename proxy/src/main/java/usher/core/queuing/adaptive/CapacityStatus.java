package usher.core.queuing.adaptive;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import usher.core.capacity.Constraint;

/**
 * What {@code seats: auto} makes of the server at one moment.
 *
 * @param seats the limits of the cheap and the costly lane together
 * @param outsideLoad whether the server is slow for reasons that cutting seats does not mend
 * @param provenSeats by server, the costly seats that it last bore with no wait, or 0
 */
public record CapacityStatus(
    List<LaneStatus> lanes,
    double seats,
    long roundTripNanos,
    long delayNanos,
    boolean outsideLoad,
    Map<String, Double> provenSeats) {
  /** One lane. Its constraint is null while nothing waits in it. */
  public record LaneStatus(
      LaneName lane, double limit, int seatsInUse, int waiting, @Nullable Constraint constraint) {}
}
