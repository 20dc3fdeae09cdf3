package usher.core.request;

import java.util.Locale;

/** Why usher refused a request. */
public enum Reason {
  QUEUE_FULL("too many requests are already waiting"),
  TIME_OUT("the request waited too long for its turn"),
  CONCURRENCY_LIMIT("all seats are taken and the priority level does not queue"),
  WATCH_LIMIT("too many watches are open"),
  OVERRIDE("an operator's rule blocks or limits requests like this one"),
  MEMORY("too many bodies are already held, unsent or unread"),
  SHUTTING_DOWN("this instance is shutting down"),
  NO_UPSTREAM("the API server is not answering"),
  NO_CLIENT_CA("callers with a certificate cannot be passed on");

  private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');
  private final String explanation;

  Reason(String explanation) {
    this.explanation = explanation;
  }

  /** The spelling in messages, metrics and logs, such as {@code queue-full}. */
  public String label() {
    return label;
  }

  public String explanation() {
    return explanation;
  }
}
