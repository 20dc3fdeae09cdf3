package usher.core.capacity;

import java.util.ArrayDeque;
import java.util.Deque;
import usher.core.time.Clock;

/** Measures the server's delay, with probes of its own and from the small requests that pass. */
public final class ServerDelay {
  static final String PING = "/livez/ping";

  /** Open to every user, but it waits in the server's own queues, which the ping does not. */
  static final String OPEN_PING = "/version";

  /** A read from etcd, which usher has the right to make for the sake of the client CA. */
  static final String STORED =
      "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";

  private static final long SECOND = 1_000_000_000;
  private static final long BEAT_NANOS = 50_000_000;
  private static final long RETRY_REFUSED_NANOS = 300 * SECOND;
  private static final long BASELINE_HALF_NANOS = 60 * SECOND;
  private static final int MAX_UNANSWERED = 16;
  private static final long STORED_KIND = 0;

  /** A request to etcd waits for a core more often than a ping does. */
  private static final int STORAGE_DISCOUNT = 2;

  private final Clock clock;
  private final ProbeSender sender;
  private final PingDelay ping = new PingDelay();
  private final StorageDelay storage = new StorageDelay();
  private final Deque<Long> storedUnansweredSince = new ArrayDeque<>();
  private long beats;
  private long alertUntil;
  private long pingRefusedUntil;
  private long storedRefusedUntil;

  private long unloadedNanos;
  private long halfBeganAt;
  private boolean unreachable;
  private boolean stopped;

  public ServerDelay(Clock clock, ProbeSender sender) {
    this.clock = clock;
    this.sender = sender;
    long now = clock.nanos();
    // The first probes include a handshake, so a baseline needs several.
    alertUntil = now + SECOND;
    pingRefusedUntil = now;
    storedRefusedUntil = now;
    halfBeganAt = now;
    clock.schedule(0, this::beat);
  }

  /** Takes the time of a small request that went to etcd. Requests of one kind are alike. */
  public void sample(long kind, long nanos) {
    storage.sample(kind, nanos, clock.nanos());
  }

  /** What a request that is no work takes on the idle server. */
  public long roundTripNanos() {
    return ping.baseline.nanos();
  }

  long nanos() {
    long now = clock.nanos();
    // An etcd that is stuck gives no samples until it moves again.
    Long oldest = storedUnansweredSince.peek();
    long overdue = oldest == null ? 0 : storage.beyondBest(STORED_KIND, now - oldest);
    return Math.max(ping.nanos(now), Math.max(storage.nanos(now), overdue) / STORAGE_DISCOUNT);
  }

  boolean isUnreachable() {
    return unreachable;
  }

  /** Probes 20 times a second for a while, in place of once: there is something to steer. */
  void alert() {
    alertUntil = clock.nanos() + 3 * SECOND;
  }

  /** Counts time in which no delay was of usher's making, and so lets baselines rise. */
  void passUnloaded(long nanos) {
    unloadedNanos += nanos;
    if (unloadedNanos >= BASELINE_HALF_NANOS) {
      ping.baseline.forgetOlderHalf();
      storage.forgetOlderHalf(halfBeganAt);
      unloadedNanos = 0;
      halfBeganAt = clock.nanos();
    }
  }

  void stop() {
    stopped = true;
  }

  private void beat() {
    if (stopped) {
      return;
    }
    clock.schedule(BEAT_NANOS, this::beat);
    long now = clock.nanos();
    boolean alert = alertUntil - now > 0 && !unreachable;
    if (beats % (alert ? 1 : 20) == 0 && ping.unanswered() < MAX_UNANSWERED) {
      sendPing(now);
    }
    if (beats % (alert ? 5 : 40) == 0
        && now - storedRefusedUntil >= 0
        && storedUnansweredSince.size() < MAX_UNANSWERED) {
      sendStored(now);
    }
    beats++;
  }

  private void sendPing(long sentAt) {
    boolean open = sentAt - pingRefusedUntil < 0;
    ping.sent(sentAt);
    sender.send(
        open ? OPEN_PING : PING,
        status -> {
          ping.ended(sentAt);
          unreachable = status == 0;
          if (!open && (status == 403 || status == 404)) {
            pingRefusedUntil = clock.nanos() + RETRY_REFUSED_NANOS;
          } else if (status == 200 || status == 403 || status == 404) {
            ping.sample(clock.nanos() - sentAt);
          }
        });
  }

  private void sendStored(long sentAt) {
    storedUnansweredSince.add(sentAt);
    sender.send(
        STORED,
        status -> {
          storedUnansweredSince.remove(sentAt);
          if (status == 403) {
            storedRefusedUntil = clock.nanos() + RETRY_REFUSED_NANOS;
          } else if (status == 200 || status == 404) {
            sample(STORED_KIND, clock.nanos() - sentAt);
          }
        });
  }
}
