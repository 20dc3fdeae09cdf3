package usher.core.override;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import usher.core.request.Fingerprint;
import usher.core.request.Reason;
import usher.core.request.Refusal;

/**
 * What one rule's requests are using. A user has an entry only while it has requests open, and
 * rates are kept for a bounded number. Not thread-safe, but for {@link #refused}.
 */
public final class RuleBudget {
  private static final long SECOND = 1_000_000_000;
  private static final int MAX_RATES = 50_000;
  private static final int MAX_RETRY_SECONDS = 30;

  private final String rule;
  private final Limits limits;
  private final Map<String, Integer> inFlight = new HashMap<>();
  private final Map<String, Integer> watches = new HashMap<>();
  private final LongAdder refused = new LongAdder();

  /** The moment up to which each rate has been spent. */
  private final Cache<Long, Long> spentUntil =
      Caffeine.newBuilder().maximumSize(MAX_RATES).executor(Runnable::run).build();

  RuleBudget(String rule, Limits limits) {
    this.rule = rule;
    this.limits = limits;
  }

  /**
   * Returns null if there is room for one more request, which has then used its part of the rate.
   */
  public @Nullable Refusal ask(String user, boolean watch, long now) {
    String owner = owner(user);
    if (limits.deny()) {
      return deny();
    }
    if (watch && isFull(watches, owner, limits.maxWatches())) {
      return refuse("maxWatches " + limits.maxWatches(), 1);
    }
    if (isFull(inFlight, owner, limits.maxInFlight())) {
      return refuse("maxInFlight " + limits.maxInFlight(), 1);
    }
    return limits.requestsPerSecond() > 0 ? spend(owner, now) : null;
  }

  /** Counts a request as in flight, whether or not there is room. */
  public Usage take(String user, boolean watch) {
    return new Usage(owner(user), watch);
  }

  public Refusal deny() {
    return refuse("deny", 1);
  }

  /** Requests refused and watches ended. */
  public long refused() {
    return refused.sum();
  }

  /** Whether no request is counted. */
  public boolean isIdle() {
    return inFlight.isEmpty() && watches.isEmpty();
  }

  /** A second's worth may come at once, and at least one request. */
  private @Nullable Refusal spend(String owner, long now) {
    long key = Fingerprint.add(Fingerprint.START, owner);
    long interval = (long) (SECOND / limits.requestsPerSecond());
    Long until = spentUntil.getIfPresent(key);
    long ahead = until == null ? 0 : Math.max(0, until - now);
    long early = ahead - Math.max(0, SECOND - interval);
    if (early > 0) {
      int seconds = (int) Math.min(MAX_RETRY_SECONDS, (early + SECOND - 1) / SECOND);
      return refuse("requestsPerSecond " + limits.rate(), seconds);
    }
    spentUntil.put(key, now + ahead + interval);
    return null;
  }

  private Refusal refuse(String limit, int retryAfterSeconds) {
    refused.increment();
    return new Refusal(Reason.OVERRIDE, "rule \"" + rule + "\", " + limit, retryAfterSeconds);
  }

  private String owner(String user) {
    return limits.perUser() ? user : "";
  }

  private static boolean isFull(Map<String, Integer> counts, String owner, int most) {
    return most > 0 && counts.getOrDefault(owner, 0) >= most;
  }

  private static void add(Map<String, Integer> counts, String owner, int change) {
    counts.merge(owner, change, (count, added) -> count + added == 0 ? null : count + added);
  }

  /** One request's part of the budget. Both ways of giving it back are safe to repeat. */
  public final class Usage {
    private final String owner;
    private boolean flying = true;
    private boolean watching;

    private Usage(String owner, boolean watch) {
      this.owner = owner;
      this.watching = watch;
      add(inFlight, owner, 1);
      if (watch) {
        add(watches, owner, 1);
      }
    }

    /** It is no longer in flight, though it may still be an open watch. */
    public void settle() {
      if (flying) {
        flying = false;
        add(inFlight, owner, -1);
      }
    }

    public void release() {
      settle();
      if (watching) {
        watching = false;
        add(watches, owner, -1);
      }
    }
  }
}
