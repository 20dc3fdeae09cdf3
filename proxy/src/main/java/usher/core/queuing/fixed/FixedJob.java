package usher.core.queuing.fixed;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Cost;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;

/**
 * One request at its level. Enqueue it once; withdraw it while it waits, or finish it once started.
 */
public final class FixedJob {
  /** The guess at every request's duration, corrected when it finishes. */
  static final double GUESSED_SECONDS = 0.003;

  final Flow flow;
  final Applicant applicant;
  private final Level level;
  private final IntFunction<Cost> pricing;
  private Cost cost;

  FairQueues.@Nullable Queue queue;
  double virtualArrival;
  long startedAt;

  FixedJob(Level level, Flow flow, IntFunction<Cost> pricing, Applicant applicant) {
    this.level = level;
    this.flow = flow;
    this.pricing = pricing;
    this.applicant = applicant;
    this.cost = pricing.apply(level.limits().maxSeats());
  }

  public Cost cost() {
    return cost;
  }

  public void enqueue() {
    level.enqueue(this);
  }

  public void withdraw() {
    level.withdraw(this);
  }

  public void finish() {
    level.finish(this);
  }

  /** Counts a refusal that the caller makes, and returns its Retry-After. */
  public int adviseRetry() {
    return level.adviseRetry();
  }

  /** In seat-seconds. */
  double work() {
    return cost.initialSeats() * GUESSED_SECONDS
        + cost.finalSeats() * (cost.additionalLatencyNanos() / 1e9);
  }

  /** A shape may have been measured, or watches opened, while the request waited. */
  void reprice() {
    cost = pricing.apply(level.limits().maxSeats());
  }

  /** Makes the final work narrower and longer, so that it fits the level. */
  void narrowTo(int limit) {
    if (cost.finalSeats() > limit) {
      cost =
          new Cost(
              cost.initialSeats(),
              limit,
              cost.additionalLatencyNanos() * cost.finalSeats() / limit);
    }
  }
}
