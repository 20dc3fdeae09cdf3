package usher.core.queuing.fixed;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Observation;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;

/** One request at its level. */
final class FixedJob implements Job {
  /** The guess at every request's duration, corrected when it finishes. */
  static final double GUESSED_SECONDS = 0.003;

  final Flow flow;
  final Applicant applicant;
  private final Level level;
  private final IntFunction<WorkEstimate> estimator;
  private WorkEstimate estimate;

  FairQueues.@Nullable Queue queue;
  double virtualArrival;
  long startedAt;

  FixedJob(Level level, Flow flow, IntFunction<WorkEstimate> estimator, Applicant applicant) {
    this.level = level;
    this.flow = flow;
    this.estimator = estimator;
    this.applicant = applicant;
    this.estimate = estimator.apply(level.limits().maxSeats());
  }

  @Override
  public WorkEstimate estimate() {
    return estimate;
  }

  @Override
  public void enqueue() {
    level.enqueue(this);
  }

  @Override
  public void withdraw() {
    level.withdraw(this);
  }

  @Override
  public int adviseRetry(boolean timedOut) {
    return level.adviseRetry();
  }

  @Override
  public void finish(Observation seen, long additionalNanos) {
    level.finish(this, additionalNanos);
  }

  @Override
  public void observe(Observation seen, String server, long usedNanos) {}

  /** As at the server, a slow reader keeps its seats. */
  @Override
  public boolean setUnread(boolean unread) {
    return false;
  }

  /** In seat-seconds. */
  double work() {
    return estimate.initialSeats() * GUESSED_SECONDS
        + estimate.finalSeats() * (estimate.additionalLatencyNanos() / 1e9);
  }

  /** A shape may have been measured, or watches opened, while the request waited. */
  void reestimate() {
    estimate = estimator.apply(level.limits().maxSeats());
  }

  /** Makes the final work narrower and longer, so that it fits the level. */
  void narrowTo(int limit) {
    if (estimate.finalSeats() > limit) {
      estimate =
          new WorkEstimate(
              estimate.initialSeats(),
              limit,
              estimate.additionalLatencyNanos() * estimate.finalSeats() / limit);
    }
  }
}
