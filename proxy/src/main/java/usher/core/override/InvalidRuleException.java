package usher.core.override;

/** Why a rule cannot stand. The message says how to mend it. */
public final class InvalidRuleException extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean conflict;

  InvalidRuleException(String message) {
    this(message, false);
  }

  private InvalidRuleException(String message, boolean conflict) {
    super(message);
    this.conflict = conflict;
  }

  static InvalidRuleException conflict(String message) {
    return new InvalidRuleException(message, true);
  }

  /** True if the rule is sound, but another is in its way. */
  public boolean isConflict() {
    return conflict;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
