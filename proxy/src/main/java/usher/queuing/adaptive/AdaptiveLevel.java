package usher.queuing.adaptive;

import java.util.EnumMap;
import java.util.Map;
import usher.cost.Price;
import usher.policy.PriorityLevel;
import usher.queuing.RetryAdvice;
import usher.queuing.SeatLimits;

/** One priority level across the lanes. */
final class AdaptiveLevel {
  /** A stock server's seats: the scale on which a policy's shares and percentages were chosen. */
  static final int POLICY_SEATS = 600;

  /** A second of one core. The level's other users are not to pay for minutes of one that hung. */
  private static final double MOST_LEAD_SEAT_SECONDS = Price.CORE_SEATS;

  final RetryAdvice retryAdvice;
  private final Map<LaneName, Part> parts = new EnumMap<>(LaneName.class);
  PriorityLevel config;
  SeatLimits limits;

  /** The level's requests in one lane. */
  final class Part {
    final FairOrder waiting = new FairOrder();
    final Ceiling ceiling;
    int seatsInUse;

    /** The lane's virtual time up to which the level has been served. */
    double served;

    private Part(LaneName lane) {
      ceiling = new Ceiling(lane);
    }

    void charge(double seatSeconds) {
      served += seatSeconds / weight();
    }

    void boundLead(double virtualTime) {
      served = Math.min(served, virtualTime + MOST_LEAD_SEAT_SECONDS / weight());
    }

    boolean mayStart(double laneLimit) {
      boolean mayBorrow = config.borrowingLimitPercent() == null;
      return ceiling.hasRoom()
          && (mayBorrow
              || seatsInUse == 0
              || seatsInUse < laneLimit * limits.upper() / POLICY_SEATS);
    }
  }

  AdaptiveLevel(PriorityLevel config, SeatLimits limits, long now) {
    this.config = config;
    this.limits = limits;
    this.retryAdvice = new RetryAdvice(now);
  }

  Part in(LaneName lane) {
    return parts.computeIfAbsent(lane, Part::new);
  }

  int seatsInUse() {
    return parts.values().stream().mapToInt(part -> part.seatsInUse).sum();
  }

  int waiting() {
    return parts.values().stream().mapToInt(part -> part.waiting.size()).sum();
  }

  void step() {
    parts.values().forEach(part -> part.ceiling.step());
  }

  /** A level without shares still gets a turn now and then. */
  private int weight() {
    return Math.max(1, config.shares());
  }
}
