package usher.core.queuing.adaptive;

import java.util.EnumMap;
import java.util.Map;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.RetryAdvice;
import usher.core.queuing.SeatLimits;

/** One priority level across the lanes. */
final class AdaptiveLevel {
  /** A stock server's seats: the scale on which a policy's shares and percentages were chosen. */
  static final int POLICY_SEATS = 600;

  /** A second of one core. The level's other users are not to pay for minutes of one that hung. */
  private static final double MAX_LEAD_SECONDS = 1;

  final RetryAdvice retryAdvice;
  private final Map<LaneName, Part> parts = new EnumMap<>(LaneName.class);
  PriorityLevel config;
  SeatLimits limits;

  /** Its shares. An exempt level has those of all the others together. */
  int weight = 1;

  /** The level's requests in one lane. */
  final class Part {
    final FairOrder waiting = new FairOrder();
    final AimdLimit aimdLimit;
    int seatsInUse;

    /** The lane's virtual time up to which the level has been served. */
    double served;

    private Part(LaneName lane) {
      aimdLimit = new AimdLimit(lane);
    }

    void charge(double seconds) {
      served += seconds / weight;
    }

    void boundLead(double virtualTime) {
      served = Math.min(served, virtualTime + MAX_LEAD_SECONDS / weight);
    }

    boolean mayStart(double laneLimit) {
      boolean mayBorrow = config.exempt() || config.borrowingLimitPercent() == null;
      return aimdLimit.hasRoom()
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
    parts.values().forEach(part -> part.aimdLimit.step());
  }
}
