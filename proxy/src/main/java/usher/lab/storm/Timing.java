package usher.lab.storm;

import java.time.Duration;

/** The phases of one run, which shrink with a short storm. */
public record Timing(int stormSeconds) {
  /** Between the warm-up and the idle phase, for the quiet user to connect. */
  static final Duration PAUSE = Duration.ofMillis(500);

  /** How long the storm goes on past its end, for the last measured requests to finish. */
  static final Duration GRACE = Duration.ofSeconds(2);

  /** The server's own flow control lends its seats out afresh this often, from its start. */
  private static final Duration LENDING_PERIOD = Duration.ofSeconds(10);

  /** A storm then begins shortly before a lending, and the stall that follows is in its onset. */
  private static final Duration WARM_UP_AT = Duration.ofSeconds(8);

  /** A shorter storm is a quick look, and not worth a warm-up or a wait. */
  boolean isThorough() {
    return stormSeconds >= 20;
  }

  /**
   * The wait before the warm-up that puts every run at the same point of the server's lending
   * period, however long usher took to start.
   */
  Duration leadIn(Duration serverAge) {
    long nanos = Math.floorMod(WARM_UP_AT.minus(serverAge).toNanos(), LENDING_PERIOD.toNanos());
    return isThorough() ? Duration.ofNanos(nanos) : Duration.ZERO;
  }

  /**
   * Java compiles a path in full only after thousands of requests, and would take the server's
   * cores for that in the storm. A whole lending period more leaves the storm's start where it was.
   */
  Duration warmUp() {
    Duration brief = Duration.ofSeconds(Math.max(1, Math.min(3, stormSeconds / 5)));
    return isThorough() ? brief.plus(LENDING_PERIOD) : brief;
  }

  int idleSeconds() {
    return Math.max(1, Math.min(5, stormSeconds / 5));
  }

  /** The start of the storm, which the settled figures leave out. */
  public int onsetSeconds() {
    return Math.min(10, stormSeconds / 3);
  }
}
