package usher.core.queuing;

/** One priority level at one moment. */
public record LevelStatus(
    String name, SeatLimits limits, int currentLimit, int seatsInUse, int waiting) {}
