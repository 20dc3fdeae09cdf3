package usher.core.override;

import org.jspecify.annotations.Nullable;

/**
 * A rule, and whether it is in force.
 *
 * @param active null unless it is
 * @param reason {@code InForce}, {@code Invalid}, {@code Overlap} or {@code Expired}
 * @param message why it is not in force, or empty
 */
public record Standing(Rule rule, @Nullable ActiveRule active, String reason, String message) {
  public static Standing inForce(ActiveRule active) {
    return new Standing(active.rule(), active, "InForce", "");
  }

  static Standing expired(Rule rule) {
    return new Standing(rule, null, "Expired", "its ttl ran out at " + rule.expiresAt());
  }

  static Standing refused(Rule rule, InvalidRuleException why) {
    return new Standing(rule, null, why.isConflict() ? "Overlap" : "Invalid", why.getMessage());
  }

  public boolean isInForce() {
    return active != null;
  }

  /** Whether something is wrong with it. Running out is not. */
  public boolean isFaulty() {
    return active == null && !hasExpired();
  }

  public boolean hasExpired() {
    return reason.equals("Expired");
  }
}
