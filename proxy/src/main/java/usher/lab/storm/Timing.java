package usher.lab.storm;

import java.time.Duration;

/** The phases of one run, which shrink with a short storm. */
public record Timing(int stormSeconds) {
  /** Between the warm-up and the idle phase, for the quiet user to connect. */
  static final Duration PAUSE = Duration.ofMillis(500);

  /** How long the storm goes on past its end, for the last measured requests to finish. */
  static final Duration GRACE = Duration.ofSeconds(2);

  Duration warmUp() {
    return Duration.ofSeconds(Math.max(1, Math.min(3, stormSeconds / 5)));
  }

  int idleSeconds() {
    return Math.max(1, Math.min(5, stormSeconds / 5));
  }

  /** The start of the storm, which the settled figures leave out. */
  public int onsetSeconds() {
    return Math.min(10, stormSeconds / 3);
  }
}
