package usher.proxy.relay;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import usher.core.time.Clock;

/**
 * The more requests the relay has refused of late, the wider it spreads their returns. Thread-safe.
 */
final class RetrySpread {
  private static final int RETURNS_PER_SECOND = 200;
  private static final int MAX_SECONDS = 15;

  private final Clock clock;
  private final AtomicInteger crowd = new AtomicInteger();
  private volatile long crowdSince;

  RetrySpread(Clock clock) {
    this.clock = clock;
    this.crowdSince = clock.nanos();
  }

  int nextSeconds() {
    long now = clock.nanos();
    if (now - crowdSince > TimeUnit.SECONDS.toNanos(MAX_SECONDS)) {
      crowdSince = now;
      crowd.set(0);
    }
    return 1
        + ThreadLocalRandom.current()
            .nextInt(Math.min(MAX_SECONDS, 1 + crowd.incrementAndGet() / RETURNS_PER_SECOND));
  }
}
