package usher.core.capacity;

import java.util.Locale;

/** What holds a lane's requests back. */
public enum Constraint {
  CORES("more would not fit the server's cores"),
  DELAY("with more, small requests wait at the server"),
  LATENCY("with more, each list only takes longer"),
  SLOW_START("their size is not known until the first have ended"),
  MEMORY("the responses in flight are as large as usher allows"),
  SERVER_REFUSALS("the server's own flow control answers 429"),
  BORROWING("the priority level may borrow no more");

  private final String explanation;

  Constraint(String explanation) {
    this.explanation = explanation;
  }

  /** The spelling in metrics, such as {@code slow-start}. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String explanation() {
    return explanation;
  }
}
