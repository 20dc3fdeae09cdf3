package usher.override;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.request.RequestInfo;
import usher.request.User;

/** The rules in force. Immutable, but for their budgets. */
public final class RuleSet {
  public static final RuleSet EMPTY = new RuleSet(List.of());

  private final List<ActiveRule> rules;

  RuleSet(Collection<ActiveRule> rules) {
    this.rules = rules.stream().sorted(ActiveRule.PRECEDENCE).toList();
  }

  /** In order of precedence. */
  public List<ActiveRule> rules() {
    return rules;
  }

  /** The one rule that applies, if any does. */
  public @Nullable ActiveRule match(RequestInfo request, User user, String userAgent) {
    if (rules.isEmpty()) {
      return null;
    }
    Subject subject = Subject.of(request, user, userAgent);
    if (subject.isBeyondRules()) {
      return null;
    }
    boolean heartbeat = subject.isHeartbeat();
    for (ActiveRule rule : rules) {
      if ((!heartbeat || rule.reachesHeartbeats()) && rule.scope().matches(subject)) {
        return rule;
      }
    }
    return null;
  }
}
