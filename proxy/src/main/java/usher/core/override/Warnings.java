package usher.core.override;

import java.util.ArrayList;
import java.util.List;

/** What a valid rule would do that its author may not mean. */
final class Warnings {
  private Warnings() {}

  static List<String> about(ActiveRule rule, List<ActiveRule> others) {
    List<String> warnings = new ArrayList<>();
    Limits limits = rule.limits();
    if (limits.isEmpty()) {
      warnings.add("it sets no limit, so it only frees what it matches from other rules");
    }
    if (limits.deny() && rule.spec().kind() == Spec.Kind.GLOBAL) {
      warnings.add("it has neither users nor a selector, so it blocks everyone");
    }
    if (limits.deny() && rule.scope().overlaps(Selector.FIRST_LISTS)) {
      String why =
          rule.scope().keys().contains(Key.PAGED)
              ? " (limit=500&resourceVersion=0 is not paged: the server ignores that limit)"
              : "";
      warnings.add(
          "it refuses informers' first lists"
              + why
              + ", so a controller that it matches cannot start");
    }
    for (ActiveRule other : others) {
      if (!rule.scope().overlaps(other.scope())) {
        continue;
      }
      String named = "rule \"" + other.name() + "\" (" + other.limits().describe() + ")";
      boolean outranks = ActiveRule.PRECEDENCE.compare(rule, other) < 0;
      if (outranks && other.limits().isStricterSomewhereThan(limits)) {
        warnings.add("it shadows the stricter " + named + " for requests that match both");
      } else if (!outranks && limits.isStricterSomewhereThan(other.limits())) {
        warnings.add("the looser " + named + " comes first for requests that match both");
      }
    }
    return warnings;
  }
}
