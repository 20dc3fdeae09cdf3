package usher.core.queuing.adaptive;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Price;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;

/** One request in the lanes. */
public final class AdaptiveJob {
  /**
   * Whose request this is.
   *
   * @param fleet the same for all that send this kind of request with this user agent
   */
  public record Owner(Flow flow, String user, String credential, long fleet, long resource) {}

  final Owner owner;
  final boolean vital;
  final Applicant applicant;
  final AdaptiveLevel level;
  private final Supplier<Price> pricing;
  private Price price;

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
      Supplier<Price> pricing,
      Applicant applicant) {
    this.level = level;
    this.owner = owner;
    this.vital = vital;
    this.pricing = pricing;
    this.applicant = applicant;
    this.price = pricing.get();
  }

  public Price price() {
    return price;
  }

  public LaneName lane() {
    return LaneName.of(vital, price);
  }

  int width() {
    return price.cost().width();
  }

  /** Only for a job that is about to leave its queue, since the lane may change with the price. */
  void reprice() {
    price = pricing.get();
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
    return width() * (price.workNanos() / 1e9);
  }
}
