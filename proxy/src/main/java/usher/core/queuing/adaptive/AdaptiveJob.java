package usher.core.queuing.adaptive;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;

/** One request in the lanes: its place and its accounts. */
class AdaptiveJob {
  /**
   * Whose request this is.
   *
   * @param program the same for all that send this kind of request with this user agent
   */
  record Owner(Flow flow, String user, String credential, long program, long resource) {}

  final Owner owner;
  final boolean vital;
  final Applicant applicant;
  final AdaptiveLevel level;
  private final IntFunction<WorkEstimate> estimator;
  private WorkEstimate estimate;

  /** What was charged to its accounts at dispatch, or null if it never had to wait. */
  FairOrder.@Nullable Charge charge;

  /** The seat-seconds charged so far. */
  double charged;

  long startedAt;
  double laneServiceAtStart;
  boolean unread;

  AdaptiveJob(
      AdaptiveLevel level,
      Owner owner,
      boolean vital,
      IntFunction<WorkEstimate> estimator,
      Applicant applicant) {
    this.level = level;
    this.owner = owner;
    this.vital = vital;
    this.estimator = estimator;
    this.applicant = applicant;
    this.estimate = estimator.apply(0);
  }

  public WorkEstimate estimate() {
    return estimate;
  }

  LaneName lane() {
    return LaneName.of(vital, estimate);
  }

  int width() {
    return estimate.width();
  }

  /**
   * Only for a job that is about to leave its queue, since the lane may change with the estimate.
   */
  void reestimate() {
    estimate = estimator.apply(0);
  }

  /** The seat-seconds that it has had since it started. */
  double service(long now) {
    return width() * ((now - startedAt) / 1e9);
  }

  /** Corrects its flow's, its fleet's and its level's accounts to this service. */
  void chargeFor(double service) {
    if (charge != null) {
      charge.add(service - charged);
      level.in(lane()).charge(service - charged);
      charged = service;
    }
  }

  /** The seat-seconds that it is expected to take. */
  double expectedService() {
    return width() * (estimate.workNanos() / 1e9);
  }
}
