package usher.core.queuing.adaptive;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import usher.core.policy.Flow;

/**
 * The order of one level's waiting requests in one lane: start-time fair queuing, in seat-seconds.
 *
 * <p>Service is charged to two accounts, the request's flow and its program, and a request's turn
 * comes when both are due. So many users that send the same request share one turn, and one user
 * gains nothing by posing as many programs. Within a flow, credentials take turns.
 *
 * <p>Invariant: a flow with waiting requests is in exactly one program, that of its next request,
 * and a program with flows is in {@link #due}. Neither changes its sort key while it is in a sorted
 * set.
 */
final class FairOrder {
  /**
   * Virtual time is the start of the request in service, which an endless run of newcomers would
   * hold still. So it also creeps, at this part of the pace of a fair round.
   */
  private static final double CREEP = 0.25;

  private static final Comparator<Account> BY_TURN =
      Comparator.<Account>comparingDouble(account -> account.turn)
          .thenComparingLong(account -> account.sequence);

  private final Map<Flow, FlowAccount> flows = new HashMap<>();
  private final Map<Long, ProgramAccount> programs = new HashMap<>();
  private final TreeSet<ProgramAccount> due = new TreeSet<>(BY_TURN);
  private double virtualTime;
  private long sequence;
  private int size;
  private int sweepAbove;

  private abstract static class Account {
    /** The virtual time up to which it has been served. */
    double served;

    double turn;
    long sequence;
  }

  private static final class FlowAccount extends Account {
    final Map<String, Set<AdaptiveJob>> byCredential = new LinkedHashMap<>();
    @Nullable ProgramAccount program;

    AdaptiveJob head() {
      return byCredential.values().iterator().next().iterator().next();
    }
  }

  private static final class ProgramAccount extends Account {
    final TreeSet<FlowAccount> members = new TreeSet<>(BY_TURN);
  }

  /** A dispatch's entry in its accounts, to be corrected once the true service is known. */
  final class Charge {
    private final FlowAccount flow;
    private final ProgramAccount program;

    private Charge(FlowAccount flow, ProgramAccount program) {
      this.flow = flow;
      this.program = program;
    }

    void add(double seatSeconds) {
      unlist(flow);
      flow.served += seatSeconds;
      list(flow);
      program.served += seatSeconds;
      resort(program);
    }
  }

  int size() {
    return size;
  }

  boolean hasWaiting(Flow flow) {
    FlowAccount account = flows.get(flow);
    return account != null && !account.byCredential.isEmpty();
  }

  int waitingOf(AdaptiveJob.Owner owner) {
    FlowAccount account = flows.get(owner.flow());
    return account == null
        ? 0
        : account.byCredential.getOrDefault(owner.credential(), Set.of()).size();
  }

  void add(AdaptiveJob job) {
    FlowAccount flow = flows.computeIfAbsent(job.owner.flow(), key -> new FlowAccount());
    boolean wasIdle = flow.byCredential.isEmpty();
    flow.byCredential
        .computeIfAbsent(job.owner.credential(), key -> new LinkedHashSet<>())
        .add(job);
    size++;
    if (wasIdle) {
      flow.served = Math.max(flow.served, virtualTime);
      flow.sequence = sequence++;
      list(flow);
    }
  }

  /** The request whose turn it is. There must be one. */
  AdaptiveJob next() {
    return due.first().members.first().head();
  }

  /** Takes out the request that {@link #next} gave, and charges its expected service. */
  Charge take(AdaptiveJob job) {
    ProgramAccount program = due.first();
    FlowAccount flow = program.members.first();
    double service = job.expectedService();
    virtualTime = Math.max(program.turn, virtualTime + CREEP * service / due.size());
    // A flow's own lead is not passed on to its program, beyond the turn that the program has
    // waited
    // for.
    program.served = program.turn + service;
    flow.served = Math.max(flow.served, program.turn) + service;
    remove(job, true);
    return new Charge(flow, program);
  }

  void remove(AdaptiveJob job) {
    remove(job, false);
  }

  private void remove(AdaptiveJob job, boolean served) {
    FlowAccount flow = requireNonNull(flows.get(job.owner.flow()));
    unlist(flow);
    String credential = job.owner.credential();
    Set<AdaptiveJob> jobs = requireNonNull(flow.byCredential.get(credential));
    jobs.remove(job);
    if (served || jobs.isEmpty()) {
      flow.byCredential.remove(credential);
    }
    if (served && !jobs.isEmpty()) {
      flow.byCredential.put(credential, jobs);
      flow.sequence = sequence++;
    }
    list(flow);
    size--;
    forgetSettledAccounts();
  }

  private void list(FlowAccount flow) {
    if (flow.byCredential.isEmpty()) {
      return;
    }
    ProgramAccount program =
        programs.computeIfAbsent(flow.head().owner.program(), key -> new ProgramAccount());
    flow.program = program;
    flow.turn = flow.served;
    program.members.add(flow);
    resort(program);
  }

  private void unlist(FlowAccount flow) {
    ProgramAccount program = flow.program;
    if (program != null) {
      flow.program = null;
      program.members.remove(flow);
      resort(program);
    }
  }

  private void resort(ProgramAccount program) {
    due.remove(program);
    if (program.members.isEmpty()) {
      return;
    }
    double turn = Math.max(program.served, program.members.first().turn);
    if (turn != program.turn || program.sequence == 0) {
      program.turn = turn;
      program.sequence = ++sequence;
    }
    due.add(program);
  }

  /** An idle account matters only while it is ahead of virtual time, and others wait. */
  private void forgetSettledAccounts() {
    if (size == 0) {
      flows.clear();
      programs.clear();
      virtualTime = 0;
    } else if (flows.size() + programs.size() > sweepAbove) {
      boolean crowded = flows.size() + programs.size() > 4 * size + 10_000;
      flows
          .values()
          .removeIf(flow -> flow.byCredential.isEmpty() && (crowded || flow.served <= virtualTime));
      programs
          .values()
          .removeIf(
              program -> program.members.isEmpty() && (crowded || program.served <= virtualTime));
      sweepAbove = 2 * (flows.size() + programs.size()) + 64;
    }
  }
}
