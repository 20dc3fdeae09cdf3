package usher.core.override;

import java.util.List;

/**
 * What adding a rule would do.
 *
 * @param replaced the names of other rules that it puts out of force
 * @param outcome the rules that would then be in force
 */
public record Plan(
    ActiveRule added, List<String> replaced, List<String> warnings, RuleSet outcome) {
  /**
   * How to get past other rules.
   *
   * @param replace whether to supersede those in the way
   * @param pickPriority whether to find a priority for a selector that has none
   */
  public record Options(boolean replace, boolean pickPriority) {}
}
