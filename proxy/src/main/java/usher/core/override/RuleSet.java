package usher.core.override;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/** The rules in force. Immutable, but for their budgets. */
public final class RuleSet {
  public static final RuleSet EMPTY = new RuleSet(List.of());

  private final List<ActiveRule> rules;

  private final Map<String, ActiveRule> byName = new HashMap<>();
  private final Map<String, ActiveRule> byUser = new HashMap<>();

  /** Selectors and the global rule, in order of precedence. */
  private final List<ActiveRule> scanned = new ArrayList<>();

  RuleSet(Collection<ActiveRule> rules) {
    this.rules = rules.stream().sorted(ActiveRule.PRECEDENCE).toList();
    for (ActiveRule rule : this.rules) {
      byName.put(rule.name(), rule);
      List<String> users = rule.spec().users();
      if (users == null) {
        scanned.add(rule);
      } else {
        users.forEach(user -> byUser.put(user, rule));
      }
    }
  }

  /** In order of precedence. */
  public List<ActiveRule> rules() {
    return rules;
  }

  /**
   * The one rule that applies, if any does. A streaming list is both a list and a watch: it is
   * denied if either would be, and otherwise the rule for the list wins a tie.
   */
  public @Nullable ActiveRule match(RequestInfo request, User user, String userAgent) {
    ActiveRule asSent = matchAsSent(request, user, userAgent);
    ActiveRule asList =
        request.isStreamingList() ? matchAsSent(request.asList(), user, userAgent) : null;
    if (asList == null || asSent == null) {
      return asList == null ? asSent : asList;
    } else if (asList.limits().deny() != asSent.limits().deny()) {
      return asList.limits().deny() ? asList : asSent;
    }
    return ActiveRule.PRECEDENCE.compare(asList, asSent) <= 0 ? asList : asSent;
  }

  /** The same, but a streaming list is only a watch, as it is once its list has been sent. */
  public @Nullable ActiveRule matchAsSent(RequestInfo request, User user, String userAgent) {
    if (rules.isEmpty()) {
      return null;
    }
    RuleInput subject = RuleInput.of(request, user, userAgent);
    if (subject.isBeyondRules()) {
      return null;
    }
    ActiveRule own = byUser.get(user.name());
    if (own != null) {
      return own;
    }
    boolean heartbeat = subject.isHeartbeat();
    for (ActiveRule rule : scanned) {
      if ((!heartbeat || rule.reachesHeartbeats()) && rule.scope().matches(subject)) {
        return rule;
      }
    }
    return null;
  }

  @Nullable ActiveRule named(String name) {
    return byName.get(name);
  }

  boolean holds(ActiveRule rule) {
    return rule.equals(named(rule.name()));
  }
}
