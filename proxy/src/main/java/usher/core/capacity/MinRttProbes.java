package usher.core.capacity;

/**
 * When the costly seats probe, so that best times can be taken afresh. It counts in rounds, each as
 * many requests as run at once.
 */
final class MinRttProbes {
  private static final double PROBE_ROUNDS = 4;
  private static final double FIRST_ROUNDS_BETWEEN = 4;
  private static final double MAX_ROUNDS_BETWEEN = 128;

  private double rounds;
  private double roundsBetween = FIRST_ROUNDS_BETWEEN;
  private long beganAt;
  private boolean warming;

  boolean isDipping() {
    return rounds >= roundsBetween;
  }

  /** Whether all of a sample that has just ended fell within the probe. */
  boolean covered(LatencySample sample, long now) {
    return isDipping() && sample.beganUnderLimit(beganAt, now);
  }

  /** The sample's weight in the mean of this probe's samples so far, or 0 between probes. */
  double weightOf(LatencySample sample) {
    return isDipping() ? sample.partOfRound() / (rounds - roundsBetween + sample.partOfRound()) : 0;
  }

  /** Whether the last probe found the server faster than was thought, so that it may gain more. */
  boolean isWarming() {
    return warming;
  }

  /** Counts a sample towards the next probe, or towards the end of this one. */
  void count(LatencySample sample, boolean foundFaster, long now) {
    if (!isDipping()) {
      beganAt = now;
    }
    rounds += sample.partOfRound();
    if (rounds >= roundsBetween + PROBE_ROUNDS) {
      rounds = 0;
      warming = foundFaster;
      roundsBetween = warming ? roundsBetween : Math.min(MAX_ROUNDS_BETWEEN, 2 * roundsBetween);
    }
  }

  /** Ends a probe, or begins the wait for the next one again. */
  void putOff() {
    rounds = 0;
  }

  /** Forgets all that earlier probes have shown. */
  void restart() {
    rounds = 0;
    roundsBetween = FIRST_ROUNDS_BETWEEN;
    warming = false;
  }
}
