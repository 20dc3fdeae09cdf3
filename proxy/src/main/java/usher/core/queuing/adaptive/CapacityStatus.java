package usher.core.queuing.adaptive;

import java.util.List;
import usher.core.queuing.adaptive.AdaptiveScheduler.LaneStatus;

/**
 * What {@code seats: auto} makes of the server at one moment.
 *
 * @param outsideLoad whether the server is slow for reasons that cutting seats does not mend
 */
public record CapacityStatus(
    List<LaneStatus> lanes, long roundTripNanos, long delayNanos, boolean outsideLoad) {}
