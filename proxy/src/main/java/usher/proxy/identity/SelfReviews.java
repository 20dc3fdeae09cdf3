package usher.proxy.identity;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.core.request.User;
import usher.core.time.Clock;

/**
 * Remembers whom the server takes some credentials for. The answer only picks a queue and a
 * connection: the server checks each request again, so a stale one grants nothing. Thread-safe.
 */
final class SelfReviews {
  private static final long AFTER_REFUSAL_NANOS = Duration.ofSeconds(10).toNanos();
  private static final long AFTER_FAILURE_NANOS = Duration.ofSeconds(1).toNanos();

  /** Reviews pass through admission webhooks, which the request that waits may never meet. */
  private static final long MAX_WAIT_NANOS = Duration.ofMillis(500).toNanos();

  private static final int CACHED_BYTES = 32 << 20;

  private final Reviewer reviewer;
  private final ReviewQueue queue;
  private final Clock clock;
  private final ReviewTrouble trouble;
  private final long refreshNanos;
  private final boolean forbiddenIsFinal;
  private final LongAdder made = new LongAdder();
  private final Map<String, Pending> pending = new ConcurrentHashMap<>();
  private final Cache<String, Known> known =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(CACHED_BYTES)
          .weigher((String key, Known each) -> each.weight())
          .build();

  /** What to show the server, and about how many bytes that holds. */
  record Question(Presentation presentation, Http2Headers headers, int bytes) {}

  /** Without a user, the server has either refused the credentials or not said. */
  record Outcome(@Nullable User user, boolean refused) {
    static final Outcome REFUSED = new Outcome(null, true);
    static final Outcome UNANSWERED = new Outcome(null, false);
  }

  private record Known(CompletableFuture<Outcome> outcome, long staleAt) {
    @Nullable User user() {
      return outcome.join().user();
    }

    int weight() {
      User user = user();
      return 256 + (user == null ? 0 : weigh(user));
    }
  }

  private record Pending(
      CompletableFuture<Outcome> outcome, ReviewQueue.Job job, AtomicBoolean hurried) {}

  /**
   * @param forbiddenIsFinal whether a 403 drops the last answer, as a 401 always does
   */
  SelfReviews(
      Reviewer reviewer,
      ReviewQueue queue,
      Clock clock,
      ReviewTrouble trouble,
      Duration refresh,
      boolean forbiddenIsFinal) {
    this.trouble = trouble;
    this.reviewer = reviewer;
    this.queue = queue;
    this.clock = clock;
    this.refreshNanos = refresh.toNanos();
    this.forbiddenIsFinal = forbiddenIsFinal;
  }

  /** Never fails. Is complete at once, unless a first review began in the last half second. */
  CompletableFuture<Outcome> find(
      String key, String address, boolean urgent, Supplier<Question> question) {
    Known last = known.getIfPresent(key);
    if (last != null && clock.nanos() - last.staleAt() < 0) {
      return last.outcome();
    }
    boolean refresh = last != null && last.user() != null;
    String line = refresh ? "refresh" : address;
    CompletableFuture<Outcome> next = review(key, line, urgent && !refresh, question);
    return last != null && refresh ? last.outcome() : next;
  }

  void forget(String key) {
    Known last = known.getIfPresent(key);
    if (last != null && last.user() != null) {
      known.invalidate(key);
    }
  }

  boolean wasRefused(String key) {
    Known last = known.getIfPresent(key);
    return last != null && last.outcome().join().refused();
  }

  long made() {
    return made.sum();
  }

  private CompletableFuture<Outcome> review(
      String key, String line, boolean urgent, Supplier<Question> question) {
    String lineName = urgent ? line + " urgent" : line;
    Pending under = pending.get(key);
    if (under == null) {
      Question asked = question.get();
      Pending fresh =
          new Pending(
              new CompletableFuture<>(),
              new ReviewQueue.Job(asked.bytes(), () -> ask(key, asked)),
              new AtomicBoolean(urgent));
      under = pending.putIfAbsent(key, fresh);
      if (under == null) {
        Runnable stopWaiting = () -> fresh.outcome().complete(Outcome.UNANSWERED);
        if (queue.offer(lineName, fresh.job())) {
          clock.schedule(MAX_WAIT_NANOS, stopWaiting);
        } else {
          pending.remove(key, fresh);
          stopWaiting.run();
        }
        return fresh.outcome();
      }
    }
    if (urgent && under.hurried().compareAndSet(false, true)) {
      queue.offer(lineName, under.job());
    }
    return under.outcome();
  }

  private CompletableFuture<?> ask(String key, Question question) {
    made.increment();
    return reviewer
        .postAsCaller(question.presentation(), question.headers(), Reviews.SELF, Reviews.SELF_BODY)
        .thenApply(answer -> learn(key, answer))
        .exceptionally(failure -> keepLast(key, AFTER_FAILURE_NANOS))
        .thenAccept(
            learned -> {
              known.put(key, learned);
              Pending done = pending.remove(key);
              if (done != null) {
                done.outcome().complete(learned.outcome().join());
              }
            });
  }

  private Known learn(String key, Reviewer.Answer answer) {
    User user = answer.isSuccess() ? Reviews.user(answer.body()) : null;
    if (user != null) {
      // Spread out, so that tokens first seen together are not all refreshed together.
      return known(
          new Outcome(user, false),
          ThreadLocalRandom.current().nextLong(refreshNanos / 2, refreshNanos));
    }
    if (answer.status() == 401 && !Reviews.isStatus(answer.body())) {
      trouble.refusedByProxy();
    }
    if (answer.status() == 401 || (answer.status() == 403 && forbiddenIsFinal)) {
      return known(Outcome.REFUSED, AFTER_REFUSAL_NANOS);
    }
    boolean passing = answer.status() == 429 || answer.status() >= 500;
    return keepLast(key, passing ? AFTER_FAILURE_NANOS : AFTER_REFUSAL_NANOS);
  }

  private Known keepLast(String key, long nanos) {
    Known last = known.getIfPresent(key);
    User user = last == null ? null : last.user();
    return known(new Outcome(user, false), user == null ? nanos : AFTER_REFUSAL_NANOS);
  }

  private Known known(Outcome outcome, long nanos) {
    return new Known(CompletableFuture.completedFuture(outcome), clock.nanos() + nanos);
  }

  private static int weigh(User user) {
    int bytes = 192 + user.name().length() + user.uid().length();
    for (String group : user.groups()) {
      bytes += 48 + group.length();
    }
    for (var extra : user.extra().entrySet()) {
      bytes += 64 + extra.getKey().length();
      bytes += extra.getValue().stream().mapToInt(value -> 48 + value.length()).sum();
    }
    return bytes;
  }
}
