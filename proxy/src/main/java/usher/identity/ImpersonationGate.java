package usher.identity;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import usher.request.Reason;
import usher.request.Refusal;
import usher.request.User;
import usher.time.Clock;

/**
 * Judges {@code --as} where the server cannot, because it sees usher's credentials and would allow
 * anything. Whatever is not known to be allowed is refused. Safe on any thread.
 */
final class ImpersonationGate {
  static final int MOST_VALUES = 1024;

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

  CompletableFuture<Verdict> judge(Session session, Verdict.Caller caller, Claim claim) {
    if (claim.user().name().isEmpty()) {
      return denied(500, "Internal error occurred: requested impersonation without a user");
    }
    if (!claim.survivesAsHeaders()) {
      return denied(400, "an Impersonate header has outer white space or a control character");
    }
    List<Claim.Permission> needed = claim.permissions();
    if (needed.size() > MOST_VALUES) {
      return denied(431, "more than " + MOST_VALUES + " values are impersonated");
    }
    String key = session.chainHash() + claim.hash();
    Entry fresh = new Entry(new CompletableFuture<>(), claim.weight());
    Entry known = verdicts.asMap().putIfAbsent(key, fresh);
    if (known != null) {
      return known.verdict();
    }
    Verdict allowed =
        new Verdict.Caller(
            claim.resolved(), caller.credential(), true, Presentation.USHER, claim.headers());
    new Inquiry(key, fresh, session.address, caller.user(), needed, allowed).ask(0);
    return fresh.verdict();
  }

  private static CompletableFuture<Verdict> denied(int status, String message) {
    return CompletableFuture.completedFuture(new Verdict.Denied(status, message));
  }

  /** Asks about one value at a time, so that a caller with no rights costs a single review. */
  private final class Inquiry {
    private final String key;
    private final Entry entry;
    private final String address;
    private final User caller;
    private final List<Claim.Permission> needed;
    private final Verdict allowed;

    Inquiry(
        String key,
        Entry entry,
        String address,
        User caller,
        List<Claim.Permission> needed,
        Verdict allowed) {
      this.key = key;
      this.entry = entry;
      this.address = address;
      this.caller = caller;
      this.needed = needed;
      this.allowed = allowed;
    }

    void ask(int index) {
      if (index == needed.size()) {
        entry.verdict().complete(allowed);
      } else if (!queue.offer(address, new ReviewQueue.Job(entry.bytes(), () -> review(index)))) {
        giveUp();
      }
    }

    private CompletableFuture<?> review(int index) {
      return reviewer
          .postAsUsher(Reviews.ACCESS, Reviews.accessBody(caller, needed.get(index)))
          .thenAccept(
              answer -> {
                if (!answer.isSuccess()) {
                  giveUp();
                } else if (Reviews.isAllowed(answer.body())) {
                  ask(index + 1);
                } else {
                  entry.verdict().complete(new Verdict.Denied(403, forbidden(needed.get(index))));
                }
              })
          .whenComplete(
              (done, failure) -> {
                if (failure != null) {
                  giveUp();
                }
              });
    }

    private void giveUp() {
      verdicts.asMap().remove(key, entry);
      entry.verdict().complete(UNANSWERED);
    }

    /** In the server's words. */
    private String forbidden(Claim.Permission denied) {
      String kind = denied.resource() + (denied.group().isEmpty() ? "" : "." + denied.group());
      String resource =
          denied.resource() + (denied.subresource().isEmpty() ? "" : "/" + denied.subresource());
      String scope =
          denied.namespace().isEmpty()
              ? "at the cluster scope"
              : "in the namespace \"" + denied.namespace() + "\"";
      return "%s \"%s\" is forbidden: User \"%s\" cannot impersonate resource \"%s\" in API group \"%s\" %s"
          .formatted(kind, denied.name(), caller.name(), resource, denied.group(), scope);
    }
  }
}
