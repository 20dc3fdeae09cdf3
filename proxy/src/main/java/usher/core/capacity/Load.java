package usher.core.capacity;

/**
 * What one lane did in one step.
 *
 * @param seats those held now by requests that usher may hold back
 * @param peakSeats exempt requests included
 * @param full whether a request found the limit reached
 * @param strangerWaits whether the next in line is for a resource that has no request running
 * @param workNanos the estimate of all that started
 */
public record Load(int seats, int peakSeats, boolean full, boolean strangerWaits, long workNanos) {
  /** The load of two lanes that each have the same limit. */
  public Load with(Load other) {
    return new Load(
        Math.max(seats, other.seats),
        Math.max(peakSeats, other.peakSeats),
        full || other.full,
        strangerWaits || other.strangerWaits,
        workNanos + other.workNanos);
  }

  /** A part or a multiple of this load. No part of it is no load at all. */
  Load times(double factor) {
    return new Load(
        (int) Math.round(seats * factor),
        (int) Math.round(peakSeats * factor),
        full && factor > 0,
        strangerWaits && factor > 0,
        (long) (workNanos * factor));
  }
}
