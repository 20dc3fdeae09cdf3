package usher.capacity;

import static usher.cost.Price.CORE_SEATS;

/**
 * Decides whether a small server runs two lists at once, or one. The second takes the core that
 * small requests were using, so it must earn its place.
 *
 * <p>Nothing in between is of use. A limit of one and a half starts the second list only when the
 * first is late, which is when the server is collecting garbage and can least bear it.
 */
final class SecondList {
  static final double SEATS = 2 * CORE_SEATS;

  /** Two lists must do the work of one and a half. */
  private static final double LEAST_USEFUL_SEATS = 1.5 * CORE_SEATS;

  /** Only a lap that had about one other beside it says what that other is worth. */
  private static final double FEWEST_JUDGED_SEATS = 1.75 * CORE_SEATS;

  private static final double MOST_JUDGED_SEATS = 3 * CORE_SEATS;

  /** The time lost, in lists, that chance seldom explains. No single lap may count for half. */
  private static final double PROOF = 2;

  private static final long FIRST_BAR_NANOS = 2_000_000_000L;
  private static final long LONGEST_BAR_NANOS = 32_000_000_000L;

  /** After so many laps without a bar, the earlier ones are forgotten. */
  private static final int LAPS_TO_CLEAR = 64;

  /** Delays are averaged over about ten steps. */
  private static final double NEWEST_WEIGHT = 0.1;

  /** The part of the target delay that a bar must spare small requests, to be kept for long. */
  private static final double LEAST_RELIEF = 0.25;

  /** A delay that has fallen to this part means that the server has found room, or is idle. */
  private static final double VANISHED = 1.0 / 16;

  private boolean barred;
  private long barredAt;
  private long barNanos;
  private double lost;
  private int lapsSinceBar;

  // The server's delay, in parts of its target.
  private double delayBesideOne;
  private double delayBesideTwo;

  boolean isBarred() {
    return barred;
  }

  /** Whether all of a lap that has just ended fell within the bar. */
  boolean wasBarredDuring(Lap lap, long now) {
    return barred && lap.beganUnderLimit(barredAt, now);
  }

  /**
   * Small requests pay for every try. So tries are rare while their delay bears the bar out, and
   * come soon otherwise: lists can be slow by chance, and a large server must not be held to one.
   */
  boolean isDueForAnotherTry(long now) {
    boolean borneOut =
        delayBesideTwo - delayBesideOne > LEAST_RELIEF
            && delayBesideOne > VANISHED * delayBesideTwo;
    return barred && now - barredAt >= (borneOut ? LONGEST_BAR_NANOS : barNanos);
  }

  /** Takes one step's delay, in parts of its target. */
  void observe(double delay, Load load) {
    if (barred) {
      delayBesideOne += NEWEST_WEIGHT * (delay - delayBesideOne);
    } else if (load.peakSeats() >= FEWEST_JUDGED_SEATS) {
      delayBesideTwo += NEWEST_WEIGHT * (delay - delayBesideTwo);
    }
  }

  /** Weighs a lap that took {@code stretch} times its best. */
  void judge(Lap lap, double stretch, long now) {
    if (barred || lap.laneSeats() < FEWEST_JUDGED_SEATS) {
      return;
    }
    if (++lapsSinceBar >= LAPS_TO_CLEAR) {
      barNanos = 0;
    }
    if (lap.laneSeats() > MOST_JUDGED_SEATS) {
      lost = 0;
      return;
    }
    double excess = stretch - lap.laneSeats() / LEAST_USEFUL_SEATS;
    lost = Math.max(0, lost + Math.min(PROOF / 3, excess) * lap.width() / CORE_SEATS);
    if (lost >= PROOF) {
      barred = true;
      barredAt = now;
      barNanos = Math.max(FIRST_BAR_NANOS, Math.min(LONGEST_BAR_NANOS, 2 * barNanos));
      lapsSinceBar = 0;
      // The next try starts half proved, since everyone pays for as long as it lasts.
      lost = PROOF / 2;
    }
  }

  void allow() {
    barred = false;
  }
}
