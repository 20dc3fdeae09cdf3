package usher.proxy.upstream;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether the server answers at all. Only connection attempts and pings count, never a response's
 * status, so neither a client's errors nor a broken aggregated API can open the breaker. After a
 * failure, trial connections of its own settle the matter, and no request is risked on one.
 *
 * <p>Safe on any thread. The breaker is driven from one event loop.
 */
final class Health {
  private static final Logger log = LoggerFactory.getLogger(Health.class);
  private static final int FAILURES_TO_OPEN = 3;
  private static final Duration SILENCE = Duration.ofMillis(500);
  private static final Duration BETWEEN_TRIALS = Duration.ofMillis(250);

  private final String server;
  private final EventLoop loop;
  private final LongSupplier clock;
  private final Supplier<Future<ServerConnection>> trial;
  private final CircuitBreaker breaker =
      CircuitBreaker.of(
          "upstream",
          CircuitBreakerConfig.custom()
              .slidingWindowSize(FAILURES_TO_OPEN)
              .minimumNumberOfCalls(FAILURES_TO_OPEN)
              .failureRateThreshold(100)
              .waitDurationInOpenState(BETWEEN_TRIALS.dividedBy(2))
              .permittedNumberOfCallsInHalfOpenState(1)
              .build());

  private volatile boolean closed;
  private volatile long heardAt;
  private volatile Throwable lastFailure = new IOException("not tried yet");
  private boolean trying;

  Health(
      String server, EventLoop loop, LongSupplier clock, Supplier<Future<ServerConnection>> trial) {
    this.server = server;
    this.loop = loop;
    this.clock = clock;
    this.trial = trial;
    this.heardAt = clock.getAsLong() - SILENCE.toNanos();
  }

  boolean isAvailable() {
    return breaker.getState() == CircuitBreaker.State.CLOSED;
  }

  Throwable lastFailure() {
    return lastFailure;
  }

  /** Some connection has had bytes from the server. */
  void heard(long now) {
    heardAt = now;
  }

  void connected() {
    loop.execute(
        () -> {
          if (isAvailable()) {
            breaker.onSuccess(0, TimeUnit.NANOSECONDS);
          }
        });
  }

  /** Counts only if the server is silent on every other connection too. */
  void failed(long startedAt, Throwable cause) {
    if (isSilentSinceBefore(startedAt)) {
      loop.execute(
          () -> {
            if (isAvailable()) {
              record(cause);
              tryLater();
            }
          });
    }
  }

  void close() {
    closed = true;
  }

  /** With a margin, since an attempt can fail too quickly for anything to be heard meanwhile. */
  private boolean isSilentSinceBefore(long startedAt) {
    return startedAt - heardAt >= SILENCE.toNanos();
  }

  private void tryLater() {
    if (!trying && !closed) {
      trying = true;
      loop.schedule(this::tryNow, BETWEEN_TRIALS.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  private void tryNow() {
    if (closed || !breaker.tryAcquirePermission()) {
      trying = false;
      tryLater();
      return;
    }
    long startedAt = clock.getAsLong();
    Future<ServerConnection> attempt = trial.get();
    attempt.addListener(
        done -> {
          trying = false;
          if (attempt.isSuccess()) {
            attempt.getNow().channel().close();
            recover();
          } else if (!isAvailable() || isSilentSinceBefore(startedAt)) {
            record(attempt.cause());
            tryLater();
          }
        });
  }

  private void recover() {
    if (!isAvailable()) {
      log.info("The API server answers again at {}", server);
    }
    breaker.onSuccess(0, TimeUnit.NANOSECONDS);
  }

  private void record(Throwable cause) {
    boolean wasAvailable = isAvailable();
    lastFailure = cause;
    breaker.onError(0, TimeUnit.NANOSECONDS, cause);
    if (wasAvailable && !isAvailable()) {
      log.warn("The API server is not answering at {}: {}", server, Connector.describe(cause));
    }
  }
}
