package usher.core.cost;

/**
 * What a request is charged. It holds its width from dispatch until the additional latency has
 * passed after it finishes; its response is not delayed by that.
 *
 * @param finalSeats stands for sending a write's event to its watches
 */
public record Cost(int initialSeats, int finalSeats, long additionalLatencyNanos) {
  public static final Cost ONE_SEAT = new Cost(1, 0, 0);

  public int width() {
    return Math.max(initialSeats, finalSeats);
  }
}
