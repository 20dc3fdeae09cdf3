package usher.core.cost;

/**
 * What was seen of one response. For a watch it covers the initial events only.
 *
 * @param status 0 if no response began
 * @param bytes before compression, where that is known
 * @param whole false if the response was cut short, so that it is at least this large and slow
 * @param heldBack whether a slow reader stretched its duration
 */
public record Observation(
    int status,
    boolean statusBody,
    long bytes,
    long nanosToHeaders,
    long nanos,
    boolean whole,
    boolean heldBack) {

  /** Of a request that never reached a server: a failure that took no time. */
  public static final Observation UNSENT = new Observation(503, false, 0, 0, 0, false, false);

  public Observation cutShort() {
    return new Observation(status, statusBody, bytes, nanosToHeaders, nanos, false, heldBack);
  }

  public boolean succeeded() {
    return status >= 200 && status < 300;
  }
}
