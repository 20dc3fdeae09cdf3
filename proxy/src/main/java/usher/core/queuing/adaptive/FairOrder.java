package usher.core.queuing.adaptive;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The order of one level's waiting requests in one lane: least recent service first.
 *
 * <p>A request is charged to its herd, its tenant and its caller. A herd is due when it and one of
 * its tenants are. So many users that send the same costly thing share one turn, and a tenant gains
 * nothing by varying what it sends. Within a tenant the least served caller goes first, and its
 * credentials take turns.
 *
 * <p>Times are nanoseconds since a fixed start, since a clock's own readings may wrap around.
 *
 * <p>Invariant: a tenant with waiting requests is in exactly one herd, that of its next request,
 * and a herd with tenants is in {@link #due}. No account changes its turn while it is in a sorted
 * set.
 */
final class FairOrder {
  /** Service counts for a third as much after this long. */
  private static final double MEMORY_NANOS = 10e9;

  private static final double NEGLIGIBLE_SECONDS = 1e-4;
  private static final Comparator<Account<?>> BY_TURN =
      Comparator.<Account<?>>comparingDouble(account -> account.turn)
          .thenComparingLong(account -> account.sequence);

  private final Map<Long, Herd> herds = new HashMap<>();
  private final Map<Long, Tenant> tenants = new HashMap<>();
  private final Map<Long, Caller> callers = new HashMap<>();
  private final TreeSet<Herd> due = new TreeSet<>(BY_TURN);
  private long sequence;
  private int size;
  private int sweepAbove;

  private abstract class Account<T extends Collection<?>> {
    final T waiting;
    final long sequence = FairOrder.this.sequence++;

    /**
     * The logarithm of its service, scaled up as time passes, so that no account has to be aged.
     */
    double served = Double.NEGATIVE_INFINITY;

    double turn;

    Account(T waiting) {
      this.waiting = waiting;
    }

    double service(long now) {
      return Math.exp(served - now / MEMORY_NANOS);
    }

    void charge(double seconds, long now) {
      served = Math.log(Math.max(0, service(now) + seconds)) + now / MEMORY_NANOS;
    }
  }

  private final class Herd extends Account<TreeSet<Tenant>> {
    Herd() {
      super(new TreeSet<>(BY_TURN));
    }
  }

  private final class Tenant extends Account<TreeSet<Caller>> {
    @Nullable Herd herd;

    Tenant() {
      super(new TreeSet<>(BY_TURN));
    }
  }

  private final class Caller extends Account<Collection<Set<AdaptiveJob>>> {
    final Map<String, Set<AdaptiveJob>> byCredential;

    Caller(Map<String, Set<AdaptiveJob>> byCredential) {
      super(byCredential.values());
      this.byCredential = byCredential;
    }

    AdaptiveJob head() {
      return waiting.iterator().next().iterator().next();
    }
  }

  int size() {
    return size;
  }

  boolean hasWaitingOfCaller(AdaptiveJob job) {
    Caller caller = callers.get(job.caller());
    return caller != null && !caller.waiting.isEmpty();
  }

  int waitingOfCredential(AdaptiveJob job) {
    Caller caller = callers.get(job.caller());
    return caller == null
        ? 0
        : caller.byCredential.getOrDefault(job.arrival.credential(), Set.of()).size();
  }

  void add(AdaptiveJob job) {
    size++;
    change(
        job,
        (tenant, caller) ->
            caller
                .byCredential
                .computeIfAbsent(job.arrival.credential(), key -> new LinkedHashSet<>())
                .add(job));
  }

  /** The request whose turn it is. There must be one. */
  AdaptiveJob next() {
    return due.first().waiting.first().waiting.first().head();
  }

  /** Its credential's other requests go behind those of the caller's other credentials. */
  void remove(AdaptiveJob job, long now) {
    size--;
    change(
        job,
        (tenant, caller) -> {
          Set<AdaptiveJob> jobs =
              requireNonNull(caller.byCredential.remove(job.arrival.credential()));
          jobs.remove(job);
          if (!jobs.isEmpty()) {
            caller.byCredential.put(job.arrival.credential(), jobs);
          }
        });
    forgetIdleAccounts(now);
  }

  /** Adds seconds of one core to its accounts, or takes back what was charged too much. */
  void charge(AdaptiveJob job, double seconds, long now) {
    change(
        job,
        (tenant, caller) -> {
          tenant.charge(seconds, now);
          caller.charge(seconds, now);
        });
    Herd herd = herds.computeIfAbsent(job.herd(), key -> new Herd());
    herd.charge(seconds, now);
    resort(herd);
  }

  private void change(AdaptiveJob job, BiConsumer<Tenant, Caller> change) {
    Tenant tenant = tenants.computeIfAbsent(job.tenant(), key -> new Tenant());
    Caller caller = callers.computeIfAbsent(job.caller(), key -> new Caller(new LinkedHashMap<>()));
    if (tenant.herd != null) {
      tenant.herd.waiting.remove(tenant);
      resort(tenant.herd);
      tenant.herd = null;
    }
    tenant.waiting.remove(caller);
    change.accept(tenant, caller);
    if (!caller.waiting.isEmpty()) {
      caller.turn = caller.served;
      tenant.waiting.add(caller);
    }
    if (!tenant.waiting.isEmpty()) {
      Herd herd = herds.computeIfAbsent(tenant.waiting.first().head().herd(), key -> new Herd());
      tenant.herd = herd;
      tenant.turn = tenant.served;
      herd.waiting.add(tenant);
      resort(herd);
    }
  }

  private void resort(Herd herd) {
    due.remove(herd);
    if (!herd.waiting.isEmpty()) {
      herd.turn = Math.max(herd.served, herd.waiting.first().turn);
      due.add(herd);
    }
  }

  private void forgetIdleAccounts(long now) {
    int accounts = herds.size() + tenants.size() + callers.size();
    if (accounts > sweepAbove) {
      boolean crowded = accounts > 6 * size + 15_000;
      Predicate<Account<?>> idle =
          account ->
              account.waiting.isEmpty() && (crowded || account.service(now) < NEGLIGIBLE_SECONDS);
      herds.values().removeIf(idle);
      tenants.values().removeIf(idle);
      callers.values().removeIf(idle);
      sweepAbove = 2 * (herds.size() + tenants.size() + callers.size()) + 64;
    }
  }
}
