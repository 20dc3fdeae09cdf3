package usher.core.capacity;

import static usher.core.capacity.Tuning.TUNING;

/** A limit that the probes' delay steers, one step at a time. */
final class DelayLimit implements Limit {
  private final double floor;
  private double base;
  private double seats;
  private int risingSteps;

  DelayLimit(double floor, double base) {
    this.floor = floor;
    this.base = base;
    this.seats = base;
  }

  @Override
  public double seats() {
    return seats;
  }

  @Override
  public Constraint constraint() {
    return seats == base ? Constraint.CORES : Constraint.DELAY;
  }

  void begin(double newBase, double startingSeats) {
    base = newBase;
    seats = startingSeats;
  }

  /**
   * Lowering a part that is not in use would do nothing. Returns false if nothing was left to cut.
   */
  boolean cut(Load load, double least) {
    risingSteps = 0;
    double lowest = Math.max(floor, least);
    if (seats <= lowest || load.peakSeats() == 0) {
      return false;
    }
    seats = Math.max(lowest, TUNING.cut() * Math.min(seats, load.peakSeats()));
    return true;
  }

  /** A step with no standing queue. Growth is gentle just after a cut, and then ever faster. */
  void rise(Load load, boolean probesWait) {
    double grown = seats * Math.min(2, 1 + TUNING.rise() * ++risingSteps);
    if (seats < base) {
      seats = Math.min(base, grown);
    } else if (probesWait && load.peakSeats() > base) {
      risingSteps = 0;
      seats = Math.max(base, seats * TUNING.ease());
    } else if (!probesWait && load.full()) {
      seats = Math.max(seats, Math.min(grown, 2.0 * load.peakSeats()));
    }
    risingSteps = Math.min(risingSteps, 1000);
  }
}
