package usher.capacity;

/**
 * When the costly seats dip, so that best times can be taken afresh. It counts in rounds, each as
 * many requests as run at once.
 */
final class Dips {
  private static final double DIP_ROUNDS = 4;
  private static final double FIRST_ROUNDS_BETWEEN = 4;
  private static final double MOST_ROUNDS_BETWEEN = 128;

  private double rounds;
  private double roundsBetween = FIRST_ROUNDS_BETWEEN;
  private long beganAt;
  private boolean warming;

  boolean isDipping() {
    return rounds >= roundsBetween;
  }

  /** Whether all of a lap that has just ended fell within the dip. */
  boolean covered(Lap lap, long now) {
    return isDipping() && lap.beganUnderLimit(beganAt, now);
  }

  /** The lap's weight in the mean of this dip's laps so far, or 0 between dips. */
  double weightOf(Lap lap) {
    return isDipping() ? lap.partOfRound() / (rounds - roundsBetween + lap.partOfRound()) : 0;
  }

  /** Whether the last dip found the server faster than was thought, so that it may gain more. */
  boolean isWarming() {
    return warming;
  }

  /** Counts a lap towards the next dip, or towards the end of this one. */
  void count(Lap lap, boolean foundFaster, long now) {
    if (!isDipping()) {
      beganAt = now;
    }
    rounds += lap.partOfRound();
    if (rounds >= roundsBetween + DIP_ROUNDS) {
      rounds = 0;
      warming = foundFaster;
      roundsBetween = warming ? roundsBetween : Math.min(MOST_ROUNDS_BETWEEN, 2 * roundsBetween);
    }
  }

  /** Ends a dip, or begins the wait for the next one again. */
  void putOff() {
    rounds = 0;
  }

  /** Forgets all that earlier dips have shown. */
  void restart() {
    rounds = 0;
    roundsBetween = FIRST_ROUNDS_BETWEEN;
    warming = false;
  }
}
