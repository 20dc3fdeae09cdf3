package usher.proxy.relay;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import usher.core.admission.Admitter;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.time.Clock;
import usher.proxy.identity.Identities;
import usher.proxy.upstream.Upstream;

/** What all of a relay's event loops use together. */
final class Shared {
  private static final long SECOND = 1_000_000_000L;
  private static final int RETURNS_PER_SECOND = 200;
  private static final int MAX_RETRY_SECONDS = 15;

  final RelayLimits limits;
  final Observers observers;
  final Upstream upstream;
  final Admitter admitter;
  final Identities identities;
  final Clock clock;

  final ByteBudget held;
  final Map<String, ClientQuota.Address> addresses = new ConcurrentHashMap<>();
  final CallerBudget widerWindows = new CallerBudget(48L << 20);
  final CallerBudget halfEvents = new CallerBudget(16L << 20);
  final UnreadBytes unread;
  final AtomicInteger connections = new AtomicInteger();
  final AtomicInteger exchanges = new AtomicInteger();
  final AtomicInteger tunnels = new AtomicInteger();
  final LongAdder malformed = new LongAdder();
  final LongAdder stalledReaders = new LongAdder();
  volatile boolean draining;

  private final Map<Reason, LongAdder> refusals = new ConcurrentHashMap<>();
  private final AtomicInteger crowd = new AtomicInteger();
  private volatile long crowdSince;

  Shared(
      RelayOptions options,
      Upstream upstream,
      Admitter admitter,
      Identities identities,
      Clock clock) {
    this.limits = options.limits();
    this.observers = options.observers();
    this.upstream = upstream;
    this.admitter = admitter;
    this.identities = identities;
    this.clock = clock;
    this.held = new ByteBudget(limits.heldBytes());
    this.unread = new UnreadBytes(limits.unreadBytes());
    this.crowdSince = clock.nanos();
  }

  /** The more were refused of late, the wider their returns are spread. */
  Refusal refusal(Reason reason, String source) {
    long now = clock.nanos();
    if (now - crowdSince > MAX_RETRY_SECONDS * SECOND) {
      crowdSince = now;
      crowd.set(0);
    }
    int spread = Math.min(MAX_RETRY_SECONDS, 1 + crowd.incrementAndGet() / RETURNS_PER_SECOND);
    return new Refusal(reason, source, 1 + ThreadLocalRandom.current().nextInt(spread));
  }

  void count(Refusal refusal) {
    refusals.computeIfAbsent(refusal.reason(), reason -> new LongAdder()).increment();
  }

  RelayStats stats() {
    Map<Reason, Long> counts = new EnumMap<>(Reason.class);
    refusals.forEach((reason, count) -> counts.put(reason, count.sum()));
    return new RelayStats(
        connections.get(),
        exchanges.get(),
        tunnels.get(),
        held.used(),
        counts,
        malformed.sum(),
        stalledReaders.sum(),
        identities.tokenReviews());
  }
}
