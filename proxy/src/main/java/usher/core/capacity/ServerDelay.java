package usher.core.capacity;

import static usher.core.capacity.Tuning.TUNING;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import usher.core.time.Clock;

/** Measures the server's delay, with probes that are next to no work. */
final class ServerDelay {
  /**
   * The first that is allowed. usher may read that ConfigMap for the sake of the client CA, and it
   * waits for etcd as well as for a core.
   */
  private static final List<String> TARGETS =
      List.of(
          "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication",
          "/livez/ping",
          "/version");

  private static final long SECOND = 1_000_000_000;
  private static final long BEAT_NANOS = SECOND / 20;
  private static final int RESTING_BEATS = 10;
  private static final long RETRY_REFUSED_NANOS = 300 * SECOND;
  private static final long FORGET_AFTER_NANOS = 60 * SECOND;
  private static final int MAX_UNANSWERED = 16;
  private static final int BATCH = 20;

  private final Clock clock;
  private final ProbeSender sender;
  private final Deque<Long> latest = new ArrayDeque<>();
  private final Deque<Long> unansweredSince = new ArrayDeque<>();
  private final List<Long> batch = new ArrayList<>();

  /** The least median of a batch, lately and before that. A median is not lowered by jitter. */
  private long usual = Long.MAX_VALUE;

  private long usualBefore = Long.MAX_VALUE;
  private long roundTripNanos;
  private long unloadedNanos;
  private int target;
  private int answeringTarget;
  private long refusedAt;
  private long beats;
  private long alertUntil;
  private boolean unreachable;
  private boolean stopped;

  ServerDelay(Clock clock, ProbeSender sender) {
    this.clock = clock;
    this.sender = sender;
    alert();
    clock.schedule(0, this::beat);
  }

  /** What a probe takes on the idle server. */
  long roundTripNanos() {
    return roundTripNanos;
  }

  /** The delay that a whole window of probes has had. Those still unanswered count at their age. */
  long leastNanos() {
    long answered = latest.size() < TUNING.window() ? 0 : Collections.min(latest);
    long overdue =
        unansweredSince.stream()
            .skip(TUNING.window() - 1L)
            .findFirst()
            .map(sentAt -> clock.nanos() - sentAt)
            .orElse(0L);
    return roundTripNanos == 0 ? 0 : Math.max(0, Math.max(answered, overdue) - roundTripNanos);
  }

  long meanNanos() {
    double mean = latest.stream().mapToLong(Long::longValue).average().orElse(0);
    return Math.max(leastNanos(), (long) mean - roundTripNanos);
  }

  boolean isUnreachable() {
    return unreachable;
  }

  /** Probes 20 times a second for a while, in place of twice: there is something to steer. */
  void alert() {
    alertUntil = clock.nanos() + 2 * SECOND;
  }

  /** Counts time in which no delay was of usher's making. Only that lets the round trip rise. */
  void passUnloaded(long nanos) {
    unloadedNanos += nanos;
    if (unloadedNanos >= FORGET_AFTER_NANOS && usual != Long.MAX_VALUE) {
      usualBefore = usual;
      usual = Long.MAX_VALUE;
      unloadedNanos = 0;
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
    long sentAt = clock.nanos();
    boolean alert = alertUntil - sentAt > 0 && !unreachable;
    if ((beats++ % RESTING_BEATS == 0 || alert) && unansweredSince.size() < MAX_UNANSWERED) {
      int asked = sentAt - refusedAt > RETRY_REFUSED_NANOS ? 0 : target;
      unansweredSince.add(sentAt);
      sender.send(TARGETS.get(asked), status -> answered(asked, sentAt, status));
    }
  }

  private void answered(int asked, long sentAt, int status) {
    unansweredSince.remove(sentAt);
    unreachable = status == 0;
    if (status == 403 && asked + 1 < TARGETS.size()) {
      target = asked + 1;
      refusedAt = clock.nanos();
    } else if (status == 200 || status == 403 || status == 404) {
      if (asked != answeringTarget) {
        answeringTarget = asked;
        usual = Long.MAX_VALUE;
        usualBefore = Long.MAX_VALUE;
        batch.clear();
      }
      sample(clock.nanos() - sentAt);
    }
  }

  private void sample(long nanos) {
    latest.add(nanos);
    if (latest.size() > TUNING.window()) {
      latest.remove();
    }
    batch.add(nanos);
    batch.sort(null);
    // No jitter triples a time, so beyond that most of the batch met load.
    long median = Math.min(batch.get((batch.size() - 1) / 2), 3 * batch.get(0));
    if (batch.size() == BATCH) {
      usual = Math.min(usual, median);
      batch.clear();
    }
    long least = Math.min(usual, usualBefore);
    roundTripNanos = least == Long.MAX_VALUE ? median : least;
  }
}
