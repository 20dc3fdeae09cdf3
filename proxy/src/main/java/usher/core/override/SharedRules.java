package usher.core.override;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster's rules as last seen, less those removed here that it still has. Not thread-safe. */
final class SharedRules {
  private final Map<String, Rule> removals = new LinkedHashMap<>();
  private List<Rule> byCommand;
  private List<Rule> applied = List.of();

  SharedRules(List<Rule> earlier) {
    // Stored in the order in which they were judged, which the first reading will set right.
    byCommand = earlier.stream().filter(Rule::isFromCluster).toList();
    earlier.stream().filter(Rule::isRemoval).forEach(rule -> removals.put(rule.name(), rule));
  }

  void set(List<Rule> newByCommand, List<Rule> newApplied) {
    byCommand =
        newByCommand.stream().sorted(Comparator.comparing(Rule::createdAt).reversed()).toList();
    applied = newApplied;
  }

  /** The newest first, since each was let in against the earlier ones. */
  Stream<Rule> byCommand() {
    return byCommand.stream().filter(this::stands);
  }

  Stream<Rule> applied() {
    return applied.stream().filter(this::stands);
  }

  @Nullable Rule named(String name) {
    return Stream.concat(byCommand(), applied())
        .filter(rule -> rule.name().equals(name))
        .findFirst()
        .orElse(null);
  }

  /** The removal is dated no earlier than the rule, whose time may be another clock's. */
  void remove(Rule rule, Instant now) {
    Instant at = now.isBefore(rule.createdAt()) ? rule.createdAt() : now;
    removals.put(rule.name(), new Rule(rule.name(), rule.spec(), at, Rule.REMOVAL));
    if (removals.size() > 2 * Rulebook.MAX_RULES) {
      removals.remove(removals.keySet().iterator().next());
    }
  }

  void cancelRemoval(String name) {
    removals.remove(name);
  }

  /** Forgets it, once the last reading no longer has the rule either. */
  void removalWritten(Rule removal) {
    if (Stream.concat(byCommand.stream(), applied.stream())
        .noneMatch(rule -> rule.name().equals(removal.name()) && !stands(rule))) {
      removals.remove(removal.name(), removal);
    }
  }

  List<Rule> removals() {
    return new ArrayList<>(removals.values());
  }

  private boolean stands(Rule rule) {
    Rule removal = removals.get(rule.name());
    return removal == null || rule.createdAt().isAfter(removal.createdAt());
  }
}
