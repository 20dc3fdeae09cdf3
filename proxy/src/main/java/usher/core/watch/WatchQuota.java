package usher.core.watch;

import java.util.HashMap;
import java.util.Map;

/** Enforces {@link WatchLimits}. Not thread-safe. */
public final class WatchQuota {
  /** The last tenth of the total is kept for credentials that hold fewer watches than this. */
  private static final int MODEST_HOLDING = 100;

  private final WatchLimits limits;
  private final Map<String, Integer> held = new HashMap<>();
  private int total;

  public WatchQuota(WatchLimits limits) {
    this.limits = limits;
  }

  public boolean tryTake(String credential) {
    int holding = held.getOrDefault(credential, 0);
    int room = holding < MODEST_HOLDING ? limits.total() : limits.total() - limits.total() / 10;
    if (holding >= limits.perCredential() || total >= room) {
      return false;
    }
    held.put(credential, holding + 1);
    total++;
    return true;
  }

  public void giveBack(String credential) {
    held.computeIfPresent(credential, (key, holding) -> holding == 1 ? null : holding - 1);
    total--;
  }
}
