package usher.cluster;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A question that is put to a server again when it changes, or when its answer is old. While no new
 * answer comes, the last one stands. Not thread-safe.
 */
final class Recheck<T> {
  private static final long RETRY_NANOS = Duration.ofMillis(500).toNanos();

  private final long periodNanos;
  private @Nullable CompletableFuture<T> pending;
  private @Nullable Object question;
  private @Nullable T answer;
  private String failure = "";
  private long askedAt;

  Recheck(Duration period) {
    this.periodNanos = period.toNanos();
  }

  /**
   * Takes an answer that has come, and asks if that is due. {@code about} is all that it rests on.
   */
  void poll(Object about, long now, Supplier<CompletableFuture<T>> ask) {
    if (pending != null && pending.isDone()) {
      try {
        answer = pending.join();
        failure = "";
      } catch (CompletionException e) {
        failure = String.valueOf(requireNonNullElse(e.getCause(), e).getMessage());
      }
      pending = null;
    }
    if (pending == null
        && (!about.equals(question)
            || now - askedAt >= (failure.isEmpty() ? periodNanos : RETRY_NANOS))) {
      question = about;
      askedAt = now;
      pending = ask.get();
    }
  }

  /** Completes, and never fails, when nothing is unanswered. */
  CompletableFuture<?> settled() {
    return pending == null
        ? CompletableFuture.completedFuture(null)
        : pending.handle((done, failed) -> done);
  }

  @Nullable T answer() {
    return answer;
  }

  /** Why the last try got no answer, or empty if it got one. */
  String failure() {
    return failure;
  }
}
