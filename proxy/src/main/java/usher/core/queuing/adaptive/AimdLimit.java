package usher.core.queuing.adaptive;

/**
 * The most requests that the server's own flow control takes from one level in one lane, as far as
 * its 429s tell. It is kept by lane, or a list could take the only place from a Lease.
 */
final class AimdLimit {
  private static final double OUT_OF_THE_WAY = 600;

  private final int floor;
  private double most = Double.POSITIVE_INFINITY;
  private int executing;
  private boolean refusedLately;

  AimdLimit(LaneName lane) {
    // The 429s may be one broken aggregated API's, so small requests always keep a few places.
    floor = lane == LaneName.COSTLY ? 1 : 4;
  }

  boolean hasRoom() {
    return executing < most;
  }

  void started() {
    executing++;
  }

  void finished() {
    executing--;
  }

  /** Refusals within one step are one signal. */
  void serverRefused() {
    if (!refusedLately) {
      refusedLately = true;
      most = Math.max(floor, 0.7 * Math.min(most, executing));
    }
  }

  /** Rises a little in each step without a refusal. */
  void step() {
    if (!refusedLately) {
      most = most > 2.0 * executing + OUT_OF_THE_WAY ? Double.POSITIVE_INFINITY : most * 1.02 + 0.1;
    }
    refusedLately = false;
  }
}
