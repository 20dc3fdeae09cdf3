package usher.core.capacity;

/**
 * The least that something has taken lately, which is what it takes without load. Old samples are
 * forgotten only as usher-made load is absent, or a long storm would come to pass for normal.
 */
final class Baseline {
  private long present = Long.MAX_VALUE;
  private long previous = Long.MAX_VALUE;

  void sample(long nanos) {
    present = Math.min(present, nanos);
  }

  /** 0 before the first sample. */
  long nanos() {
    long least = Math.min(present, previous);
    return least == Long.MAX_VALUE ? 0 : least;
  }

  void forgetOlderHalf() {
    if (present != Long.MAX_VALUE) {
      previous = present;
      present = Long.MAX_VALUE;
    }
  }
}
