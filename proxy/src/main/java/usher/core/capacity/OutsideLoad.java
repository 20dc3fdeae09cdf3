package usher.core.capacity;

/**
 * Finds out whether delay is of usher's making, by whether cutting seats lowers it. Delay that
 * outlasts a deep cut is taken as given for a while, and only delay well beyond it is fought.
 */
final class OutsideLoad {
  private static final long PATIENCE_NANOS = 2_000_000_000L;

  /**
   * usher's own clients may keep a delay up once its cause has gone, so the verdict is tested
   * again.
   */
  private static final long RETEST_NANOS = 30_000_000_000L;

  private static final double CLEAR_FALL = 0.75;

  private double recentNanos;
  private double lastingNanos;
  private double givenNanos;
  private long givenAt;
  private boolean reported;

  private boolean testing;
  private double worstNanos;
  private long deepCutNanos;

  /** Whether the last test found the delay to come from elsewhere. */
  boolean isPresent() {
    return reported;
  }

  /** The delay to put up with, on top of the target. */
  double toleratedNanos() {
    return 2 * givenNanos;
  }

  void observe(long delayNanos, double targetNanos, long now) {
    recentNanos += 0.25 * (delayNanos - recentNanos);
    lastingNanos += 0.04 * (delayNanos - lastingNanos);
    givenNanos =
        now - givenAt > RETEST_NANOS
            ? 0
            : Math.min(givenNanos, Math.max(recentNanos, lastingNanos));
    if (Math.max(recentNanos, lastingNanos) < targetNanos) {
      givenNanos = 0;
      reported = false;
    }
  }

  void endTest() {
    testing = false;
  }

  /**
   * Returns true if a test begins now: at the first cut, and whenever the cuts so far have helped.
   */
  boolean beginsTest() {
    worstNanos = Math.max(worstNanos, recentNanos);
    if (testing && recentNanos > CLEAR_FALL * worstNanos) {
      return false;
    }
    testing = true;
    worstNanos = recentNanos;
    deepCutNanos = 0;
    return true;
  }

  /**
   * Counts a step at a deep cut. Returns true once the delay has had its time to fall, and has not.
   */
  boolean outlastsDeepCut(long now) {
    deepCutNanos += Capacity.STEP_NANOS;
    if (deepCutNanos < PATIENCE_NANOS + 2 * recentNanos) {
      return false;
    }
    givenNanos = recentNanos;
    givenAt = now;
    reported = true;
    testing = false;
    return true;
  }
}
