package usher.core.admission;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import usher.core.override.ActiveRule;
import usher.core.override.RuleBudget;
import usher.core.request.Arrival;
import usher.core.request.Refusal;

/**
 * The override that applies to one request.
 *
 * <p>Invariant: the request counts in no budget but its present rule's, and in none once released.
 */
final class RuleBinding {
  private final Arrival arrival;
  private @Nullable ActiveRule rule;
  private RuleBudget.@Nullable Usage usage;
  private boolean settled;
  private boolean revoked;

  RuleBinding(Arrival arrival) {
    this.arrival = arrival;
  }

  @Nullable ActiveRule current() {
    return rule;
  }

  String name() {
    return rule == null ? "" : rule.name();
  }

  /** Returns whether the rule has changed. The new one does not count the request yet. */
  boolean findIn(Classifier classifier) {
    ActiveRule present = classifier.rule(arrival, settled);
    if (Objects.equals(present, rule)) {
      return false;
    }
    release();
    rule = present;
    return true;
  }

  /** Counts the request if the rule has room for it; otherwise returns why not. */
  @Nullable Refusal ask(long now) {
    Refusal refusal =
        rule == null ? null : rule.budget().ask(arrival.user().name(), isWatch(), now);
    if (refusal == null) {
      count();
    }
    return refusal;
  }

  /** Counts the request whatever the room. Returns a refusal, once, for a watch that is denied. */
  @Nullable Refusal submit() {
    count();
    if (rule == null || !rule.limits().deny() || !isWatch() || revoked) {
      return null;
    }
    revoked = true;
    return rule.budget().deny();
  }

  /** A watch has sent its initial events. Returns whether that brings it under another rule. */
  boolean settle(Classifier classifier) {
    settled = true;
    if (usage != null) {
      usage.settle();
    }
    return arrival.request().isStreamingList() && findIn(classifier);
  }

  void release() {
    if (usage != null) {
      usage.release();
      usage = null;
    }
  }

  private void count() {
    usage = rule == null ? null : rule.budget().take(arrival.user().name(), isWatch());
    if (usage != null && settled) {
      usage.settle();
    }
  }

  private boolean isWatch() {
    return arrival.request().isWatch();
  }
}
