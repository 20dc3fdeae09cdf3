package usher.proxy.upstream;

/** How much of its part a server is trusted with: little after a return or 429s, then more. */
final class SlowStart {
  private static final double LEAST = 0.05;
  private static final double FULL_AFTER_NANOS = 30e9;
  private static final double KEPT_AFTER_REFUSAL = 0.8;

  private double level = 1;

  double level() {
    return level;
  }

  void restart() {
    level = LEAST;
  }

  /** Any number of refusals in one step count as one. */
  void step(long nanos, boolean refused) {
    level = refused ? level * KEPT_AFTER_REFUSAL : level + nanos / FULL_AFTER_NANOS;
    level = Math.max(LEAST, Math.min(1, level));
  }
}
