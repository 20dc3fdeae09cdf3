package usher.core.capacity;

import static usher.core.cost.WorkEstimate.CORE_SEATS;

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
  private static final double MIN_USEFUL_SEATS = 1.5 * CORE_SEATS;

  /** Only a sample that had about one other beside it says what that other is worth. */
  private static final double MIN_JUDGED_SEATS = 1.75 * CORE_SEATS;

  private static final double MAX_JUDGED_SEATS = 3 * CORE_SEATS;

  /** The time lost, in lists, that chance seldom explains. No single sample may count for half. */
  private static final double PROOF = 2;

  private static final long FIRST_BAR_NANOS = 2_000_000_000L;
  private static final long MAX_BAR_NANOS = 32_000_000_000L;

  /** After so many samples without a bar, the earlier ones are forgotten. */
  private static final int SAMPLES_TO_CLEAR = 64;

  /** Delays are averaged over about ten steps. */
  private static final double NEWEST_WEIGHT = 0.1;

  /** The part of the target delay that a bar must spare small requests, to be kept for long. */
  private static final double MIN_RELIEF = 0.25;

  /** A delay that has fallen to this part means that the server has found room, or is idle. */
  private static final double VANISHED = 1.0 / 16;

  private boolean barred;
  private long barredAt;
  private long barNanos;
  private double lost;
  private int samplesSinceBar;

  // The server's delay, in parts of its target.
  private double delayBesideOne;
  private double delayBesideTwo;

  boolean isBarred() {
    return barred;
  }

  /** Whether all of a sample that has just ended fell within the bar. */
  boolean wasBarredDuring(LatencySample sample, long now) {
    return barred && sample.beganUnderLimit(barredAt, now);
  }

  /**
   * Small requests pay for every try. So tries are rare while their delay bears the bar out, and
   * come soon otherwise: lists can be slow by chance, and a large server must not be held to one.
   */
  boolean isDueForAnotherTry(long now) {
    boolean borneOut =
        delayBesideTwo - delayBesideOne > MIN_RELIEF && delayBesideOne > VANISHED * delayBesideTwo;
    return barred && now - barredAt >= (borneOut ? MAX_BAR_NANOS : barNanos);
  }

  /** Takes one step's delay, in parts of its target. */
  void observe(double delay, Load load) {
    if (barred) {
      delayBesideOne += NEWEST_WEIGHT * (delay - delayBesideOne);
    } else if (load.peakSeats() >= MIN_JUDGED_SEATS) {
      delayBesideTwo += NEWEST_WEIGHT * (delay - delayBesideTwo);
    }
  }

  /** Weighs a sample that took {@code window} times its best. */
  void judge(LatencySample sample, double window, long now) {
    if (barred || sample.laneSeats() < MIN_JUDGED_SEATS) {
      return;
    }
    if (++samplesSinceBar >= SAMPLES_TO_CLEAR) {
      barNanos = 0;
    }
    if (sample.laneSeats() > MAX_JUDGED_SEATS) {
      lost = 0;
      return;
    }
    double excess = window - sample.laneSeats() / MIN_USEFUL_SEATS;
    lost = Math.max(0, lost + Math.min(PROOF / 3, excess) * sample.width() / CORE_SEATS);
    if (lost >= PROOF) {
      barred = true;
      barredAt = now;
      barNanos = Math.max(FIRST_BAR_NANOS, Math.min(MAX_BAR_NANOS, 2 * barNanos));
      samplesSinceBar = 0;
      // The next try starts half proved, since everyone pays for as long as it lasts.
      lost = PROOF / 2;
    }
  }

  void allow() {
    barred = false;
  }
}
