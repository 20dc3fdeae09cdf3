package usher.core.request;

/**
 * A refusal as a value, which the 429, the metric and the log share.
 *
 * @param source what refused, such as {@code priority level "workload-low"}; may be empty
 */
public record Refusal(Reason reason, String source, int retryAfterSeconds) {
  /** The message of the Status body. */
  public String message() {
    String where = source.isEmpty() ? "" : ", " + source;
    return "usher refused this request (" + reason.label() + where + "): " + reason.explanation();
  }
}
