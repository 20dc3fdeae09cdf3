package usher.core.queuing;

/**
 * A level's Retry-After: it doubles while refusals keep coming, and steps down when they thin out.
 */
public final class RetryAdvice {
  private static final int MAX_SECONDS = 32;
  private static final long SECOND = 1_000_000_000;

  /** Refusals in each of the last seconds, as a ring. */
  private final int[] refusals = new int[MAX_SECONDS + 1];

  private final long origin;
  private long presentSecond = MAX_SECONDS;
  private long doubledAt;
  private int seconds = 1;

  public RetryAdvice(long now) {
    this.origin = now - MAX_SECONDS * SECOND;
  }

  /** Counts a refusal, and returns the seconds to advise. */
  public int refuse(long now) {
    long second = (now - origin) / SECOND;
    if (second != presentSecond) {
      for (long passed = Math.max(presentSecond + 1, second - MAX_SECONDS);
          passed <= second;
          passed++) {
        refusals[slot(passed)] = 0;
      }
      presentSecond = second;
      reconsider();
    }
    refusals[slot(second)]++;
    return seconds;
  }

  private void reconsider() {
    long recent = 0;
    for (int back = 1; back <= seconds; back++) {
      recent += refusals[slot(presentSecond - back)];
    }
    if (recent >= 3L * seconds && presentSecond - doubledAt >= seconds) {
      seconds = Math.min(2 * seconds, MAX_SECONDS);
      doubledAt = presentSecond;
    } else if (recent < seconds && seconds > 1) {
      seconds--;
    }
  }

  private int slot(long second) {
    return (int) (second % refusals.length);
  }
}
