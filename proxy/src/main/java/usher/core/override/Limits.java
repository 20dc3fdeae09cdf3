package usher.core.override;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/**
 * What a rule does. A number is 0, and the level empty, where it is not set.
 *
 * @param perUser whether each user has a budget, rather than all that match sharing one
 */
public record Limits(
    boolean deny,
    int maxInFlight,
    double requestsPerSecond,
    int maxWatches,
    String priorityLevel,
    boolean perUser) {

  /** Whether this holds back in any way what the other would let pass. */
  boolean isStricterSomewhereThan(Limits other) {
    return !other.deny
        && (deny
            || isTighter(maxInFlight, other.maxInFlight, other)
            || isTighter(requestsPerSecond, other.requestsPerSecond, other)
            || isTighter(maxWatches, other.maxWatches, other)
            || (!priorityLevel.isEmpty() && other.priorityLevel.isEmpty()));
  }

  boolean isEmpty() {
    return terms().isEmpty();
  }

  /** The rate with no needless digits. */
  public BigDecimal rate() {
    return new BigDecimal(
        BigDecimal.valueOf(requestsPerSecond).stripTrailingZeros().toPlainString());
  }

  /** Such as {@code maxInFlight 2, maxWatches 10 per user}. */
  public String describe() {
    return isEmpty() ? "no limit" : String.join(", ", terms());
  }

  private List<String> terms() {
    String per = perUser ? " per user" : "";
    List<String> terms = new ArrayList<>();
    if (deny) {
      terms.add("deny");
    }
    if (maxInFlight > 0) {
      terms.add("maxInFlight " + maxInFlight + per);
    }
    if (requestsPerSecond > 0) {
      terms.add("requestsPerSecond " + rate() + per);
    }
    if (maxWatches > 0) {
      terms.add("maxWatches " + maxWatches + per);
    }
    if (!priorityLevel.isEmpty()) {
      terms.add("priorityLevel " + priorityLevel);
    }
    return terms;
  }

  private boolean isTighter(double own, double others, Limits other) {
    return own > 0 && (others == 0 || own < others || (!perUser && other.perUser));
  }
}
