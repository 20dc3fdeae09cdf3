package usher.core.queuing.fixed;

/** The seats that a level holds or waits for, summed up over one period of borrowing. */
final class Demand {
  private static final double KEPT_EACH_PERIOD = 0.977;

  private int seats;
  private int peak;
  private long changedAt;
  private double duration;
  private double sum;
  private double sumOfSquares;
  private double smoothed;

  Demand(long now) {
    changedAt = now;
  }

  /** A period's peak, and a figure that rises at once but takes minutes to fall. */
  record Period(int peak, double smoothed) {}

  void set(int newSeats, long now) {
    double elapsed = (double) (now - changedAt);
    duration += elapsed;
    sum += elapsed * seats;
    sumOfSquares += elapsed * seats * seats;
    changedAt = now;
    seats = newSeats;
    peak = Math.max(peak, newSeats);
  }

  Period endPeriod(long now) {
    set(seats, now);
    double mean = duration == 0 ? seats : sum / duration;
    double deviation =
        duration == 0 ? 0 : Math.sqrt(Math.max(0, sumOfSquares / duration - mean * mean));
    double envelope = mean + deviation;
    smoothed = Math.max(envelope, KEPT_EACH_PERIOD * smoothed + (1 - KEPT_EACH_PERIOD) * envelope);
    Period period = new Period(peak, smoothed);
    peak = seats;
    duration = 0;
    sum = 0;
    sumOfSquares = 0;
    return period;
  }
}
