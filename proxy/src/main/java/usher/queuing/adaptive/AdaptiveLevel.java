package usher.queuing.adaptive;

import java.util.EnumMap;
import java.util.Map;
import usher.policy.PriorityLevel;
import usher.queuing.RetryAdvice;
import usher.queuing.SeatLimits;

/** One priority level across the lanes. */
final class AdaptiveLevel {
  /** A stock server's seats: the scale on which a policy's shares and percentages were chosen. */
  static final int POLICY_SEATS = 600;

  final RetryAdvice retryAdvice;
  private final Map<LaneName, Part> parts = new EnumMap<>(LaneName.class);
  PriorityLevel config;
  SeatLimits limits;

  /** Requests at the server. */
  int executing;

  /**
   * The most requests that the server's own flow control takes from this level, as far as known.
   */
  private double ceiling = Double.POSITIVE_INFINITY;

  private boolean refusedLately;

  /** The level's requests in one lane. */
  final class Part {
    final FairOrder waiting = new FairOrder();
    int seatsInUse;

    /** The lane's virtual time up to which the level has been served. */
    double served;

    void charge(double seatSeconds) {
      // A level without shares still gets a turn now and then.
      served += seatSeconds / Math.max(1, config.shares());
    }

    boolean mayStart(double laneLimit) {
      boolean mayBorrow = config.borrowingLimitPercent() == null;
      return executing < ceiling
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
    return parts.computeIfAbsent(lane, key -> new Part());
  }

  int seatsInUse() {
    return parts.values().stream().mapToInt(part -> part.seatsInUse).sum();
  }

  int waiting() {
    return parts.values().stream().mapToInt(part -> part.waiting.size()).sum();
  }

  /**
   * The server's flow control refused a request. Those that follow in the same step are one signal.
   */
  void serverRefused() {
    if (!refusedLately) {
      refusedLately = true;
      ceiling = Math.max(1, 0.7 * Math.min(ceiling, executing));
    }
  }

  /** Lifts the ceiling a little in each step without a refusal, until it is out of the way. */
  void step() {
    if (!refusedLately) {
      ceiling =
          ceiling > 2.0 * executing + POLICY_SEATS
              ? Double.POSITIVE_INFINITY
              : ceiling * 1.02 + 0.1;
    }
    refusedLately = false;
  }
}
