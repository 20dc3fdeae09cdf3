package usher.core.capacity;

/**
 * What one lane did in one step.
 *
 * @param seats those held now by requests that usher may hold back
 * @param peakSeats of all requests
 * @param full whether a request found the limit reached
 * @param workNanos the estimate of all that started
 */
public record Load(int seats, int peakSeats, boolean full, long workNanos) {
  /** The load of two lanes that each have the same limit. */
  public Load with(Load other) {
    return new Load(
        Math.max(seats, other.seats),
        Math.max(peakSeats, other.peakSeats),
        full || other.full,
        workNanos + other.workNanos);
  }

  /** A part or a multiple of this load. No part of it is no load at all. */
  Load times(double factor) {
    return new Load(
        (int) Math.round(seats * factor),
        (int) Math.round(peakSeats * factor),
        full && factor > 0,
        (long) (workNanos * factor));
  }
}
