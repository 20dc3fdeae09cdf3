package usher.proxy.identity;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.request.User;
import usher.core.time.Clock;

/**
 * Judges {@code --as} where the server cannot, because it sees usher's credentials and would allow
 * anything. Whatever is not known to be allowed is refused. Safe on any thread.
 */
final class ImpersonationGate {
  static final int MAX_VALUES = 1024;

  private static final Duration VALID = Duration.ofSeconds(10);
  private static final int CACHED_BYTES = 8 << 20;
  private static final Verdict UNANSWERED =
      new Verdict.Postponed(new Refusal(Reason.NO_UPSTREAM, "reviewing the impersonation", 1));

  private final Reviewer reviewer;
  private final ReviewQueue queue;

  /** Entries age from before the first question, so no answer is used for longer than allowed. */
  private final Cache<String, Entry> verdicts;

  private record Entry(CompletableFuture<Verdict> verdict, int bytes) {}

  ImpersonationGate(Reviewer reviewer, ReviewQueue queue, Clock clock) {
    this.reviewer = reviewer;
    this.queue = queue;
    this.verdicts =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(clock::nanos)
            .expireAfterWrite(VALID)
            .maximumWeight(CACHED_BYTES)
            .weigher((String key, Entry entry) -> 512 + 2 * entry.bytes())
            .build();
  }

  CompletableFuture<Verdict> judge(Session session, Verdict.Caller caller, Impersonation claim) {
    if (claim.user().name().isEmpty()) {
      return denied(500, "Internal error occurred: requested impersonation without a user");
    }
    if (!claim.survivesAsHeaders()) {
      return denied(400, "an Impersonate header has outer white space or a control character");
    }
    if (claim.permissions().size() > MAX_VALUES) {
      return denied(431, "more than " + MAX_VALUES + " values are impersonated");
    }
    String key = session.chainHash() + claim.hash();
    Entry fresh = new Entry(new CompletableFuture<>(), claim.weight());
    Entry known = verdicts.asMap().putIfAbsent(key, fresh);
    if (known != null) {
      return known.verdict();
    }
    var unused =
        new Inquiry(session.address, caller, claim)
            .verdict()
            .whenComplete(
                (verdict, failure) -> {
                  if (failure != null) {
                    verdicts.asMap().remove(key, fresh);
                  }
                  fresh.verdict().complete(failure == null ? verdict : UNANSWERED);
                });
    return fresh.verdict();
  }

  private static CompletableFuture<Verdict> denied(int status, String message) {
    return CompletableFuture.completedFuture(new Verdict.Denied(status, message));
  }

  /** The reviews of one claim. Its futures fail if one goes unanswered. */
  private final class Inquiry {
    private final String address;
    private final Verdict.Caller caller;
    private final Impersonation claim;

    Inquiry(String address, Verdict.Caller caller, Impersonation claim) {
      this.address = address;
      this.caller = caller;
      this.claim = claim;
    }

    CompletableFuture<Verdict> verdict() {
      return firstDenied(claim.permissions())
          .thenCompose(
              denied ->
                  denied.isPresent()
                      ? denied(403, forbidden(denied.get()))
                      : resolve().thenApply(this::allowed));
    }

    /** Every group is spelt out, or the server would add those that usher's own rights earn. */
    private Verdict allowed(User user) {
      return new Verdict.Caller(
          user, caller.credential(), true, Presentation.USHER, UserHeaders.IMPERSONATION.of(user));
    }

    /**
     * Asks the server whom the claim comes to, and takes that if the caller's rights earn it too.
     */
    private CompletableFuture<User> resolve() {
      User plain = claim.resolved();
      if (!claim.isBareNode()) {
        return CompletableFuture.completedFuture(plain);
      }
      return inTurn(
              () ->
                  reviewer.postAsCaller(
                      Presentation.USHER, claim.headers(), Reviews.SELF, Reviews.SELF_BODY))
          .thenCompose(
              answer -> {
                User resolved = Objects.requireNonNull(Reviews.user(answer));
                List<String> added =
                    resolved.groups().stream()
                        .filter(group -> !plain.groups().contains(group))
                        .toList();
                return firstDenied(added.isEmpty() ? List.of() : claim.permissionsAsNode(added))
                    .thenApply(denied -> denied.isPresent() ? plain : resolved);
              });
    }

    /** Asks about one at a time, so that a caller with no rights costs a single review. */
    private CompletableFuture<Optional<ResourceAttributes>> firstDenied(
        List<ResourceAttributes> needed) {
      var denied = CompletableFuture.completedFuture(Optional.<ResourceAttributes>empty());
      for (ResourceAttributes permission : needed) {
        denied =
            denied.thenCompose(
                earlier ->
                    earlier.isPresent()
                        ? CompletableFuture.completedFuture(earlier)
                        : ifDenied(permission));
      }
      return denied;
    }

    private CompletableFuture<Optional<ResourceAttributes>> ifDenied(
        ResourceAttributes permission) {
      return inTurn(
              () ->
                  reviewer.postAsUsher(
                      Reviews.ACCESS, Reviews.accessBody(caller.user(), permission)))
          .thenApply(
              answer -> Reviews.isAllowed(answer) ? Optional.empty() : Optional.of(permission));
    }

    /** The body of a successful answer. */
    private CompletableFuture<String> inTurn(Supplier<CompletableFuture<Reviewer.Answer>> review) {
      CompletableFuture<Void> turn = new CompletableFuture<>();
      CompletableFuture<Reviewer.Answer> answered = turn.thenCompose(started -> review.get());
      Supplier<CompletableFuture<?>> start =
          () -> {
            turn.complete(null);
            return answered;
          };
      if (!queue.offer(address, new ReviewQueue.Job(claim.weight(), start))) {
        turn.cancel(false);
      }
      return answered.thenCompose(
          answer ->
              answer.isSuccess()
                  ? CompletableFuture.completedFuture(answer.body())
                  : CompletableFuture.failedFuture(new IOException("answered " + answer.status())));
    }

    /** In the server's words. */
    private String forbidden(ResourceAttributes denied) {
      String kind = denied.resource() + (denied.group().isEmpty() ? "" : "." + denied.group());

      String scope =
          denied.namespace().isEmpty()
              ? "at the cluster scope"
              : "in the namespace \"" + denied.namespace() + "\"";
      return "%s \"%s\" is forbidden: User \"%s\" cannot impersonate resource \"%s\" in API group \"%s\" %s"
          .formatted(
              kind,
              denied.name(),
              caller.user().name(),
              denied.fullResource(),
              denied.group(),
              scope);
    }
  }
}
