package usher.core.capacity;

import static usher.core.cost.WorkEstimate.CORE_SEATS;

/** One lane's limit. It never strays far above what the lane has been seen to use. */
final class SeatLimit {
  /** Halves the unused part in five seconds, so that a new storm meets a proven limit. */
  private static final double KEPT_EACH_STEP = 0.986;

  private final double floor;
  private final double initial;
  private double seats;

  SeatLimit(double floor, double initial) {
    this.floor = floor;
    this.initial = initial;
    this.seats = initial;
  }

  double seats() {
    return seats;
  }

  boolean isAtFloor() {
    return seats <= floor;
  }

  /** The seats that a cut would start from: lowering an unused part would do nothing. */
  double effective(Load load) {
    return Math.min(seats, load.peakSeats() + floor);
  }

  void cut(double factor, Load load) {
    seats = Math.max(floor, effective(load) * factor);
  }

  void grow(double factor, Load load) {
    if (load.full()) {
      seats = Math.max(seats, Math.min(seats * factor, 2.0 * load.peakSeats() + CORE_SEATS));
    } else {
      double resting = Math.max(initial, Math.min(seats, 1.5 * load.peakSeats()));
      seats = resting + (seats - resting) * KEPT_EACH_STEP;
    }
  }

  void raiseTo(double least) {
    seats = Math.max(seats, least);
  }

  /** A server that comes back has cold caches and a crowd at its door. */
  void restart() {
    seats = Math.min(seats, initial);
  }
}
