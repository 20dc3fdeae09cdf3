package usher.core.watch;

/**
 * How many watches may be open or waiting.
 *
 * @param perCredential for one token or certificate: a pod, not its whole service account
 */
public record WatchLimits(int perCredential, int total) {
  /** kube-controller-manager needs about two for each resource type, custom ones included. */
  public static final int DEFAULT_PER_CREDENTIAL = 10_000;

  private static final int MAX_IN_ALL = 1_000_000;
  private static final int HEAP_PER_WATCH = 8 << 10;

  /** The defaults: as many in all as this heap can hold with room to spare. */
  public static WatchLimits forHeap(long heapBytes) {
    return new WatchLimits(
        DEFAULT_PER_CREDENTIAL, (int) Math.min(MAX_IN_ALL, heapBytes / HEAP_PER_WATCH));
  }
}
