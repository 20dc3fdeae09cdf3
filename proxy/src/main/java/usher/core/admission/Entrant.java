package usher.core.admission;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.core.override.ActiveRule;
import usher.core.override.RuleBudget;
import usher.core.request.Arrival;
import usher.core.request.Refusal;

/**
 * A request inside admission, and its dealings with the override that applies to it. Guarded by the
 * monitor.
 *
 * <p>Invariant: it has a share in no budget but its present rule's, and in none once it has left.
 */
abstract sealed class Entrant implements Admitter.Ticket, Permit permits Passage, Unmetered {
  final Surroundings around;
  final Arrival arrival;

  /** The roster's. */
  @Nullable Entrant older;

  @Nullable Entrant newer;

  private final Consumer<Admission> listener;
  private @Nullable ActiveRule rule;
  private RuleBudget.@Nullable Share share;
  private boolean settled;
  private @Nullable Refusal revocation;
  private @Nullable Consumer<Refusal> ender;

  Entrant(Surroundings around, Arrival arrival, Consumer<Admission> listener) {
    this.around = around;
    this.arrival = arrival;
    this.listener = listener;
    this.rule = around.ruleFor(arrival);
  }

  /** Decides on it, or queues it. */
  abstract void begin();

  @Override
  public final void whenRevoked(Consumer<Refusal> newEnder) {
    around.monitor.run(
        () -> {
          ender = newEnder;
          revokeIfDue();
        });
  }

  final @Nullable ActiveRule rule() {
    return rule;
  }

  final String ruleName() {
    return rule == null ? "" : rule.name();
  }

  /** Returns whether another rule applies now, in which it has no share yet. */
  final boolean findRuleAgain() {
    ActiveRule present =
        settled
            ? around.rules.matchAsSent(arrival.request(), arrival.user(), arrival.userAgent())
            : around.ruleFor(arrival);
    if (present == null ? rule == null : present.equals(rule)) {
      return false;
    }
    giveShareBack();
    rule = present;
    return true;
  }

  /** Takes a share if the rule has room for it; otherwise returns why not. */
  final @Nullable Refusal askRule() {
    if (rule == null) {
      return null;
    }
    Refusal refusal = rule.budget().ask(user(), isWatch(), around.monitor.nanos());
    if (refusal == null) {
      share = rule.budget().take(user(), isWatch());
    }
    return refusal;
  }

  /** It is at the server already: it counts even beyond a cap, and only a denied watch is ended. */
  final void submitToRule() {
    if (rule == null) {
      return;
    }
    share = rule.budget().take(user(), isWatch());
    if (settled) {
      share.settle();
    }
    if (rule.limits().deny() && isWatch() && revocation == null) {
      revocation = rule.budget().deny();
      revokeIfDue();
    }
  }

  /** A watch has sent its initial events, and so is no longer in flight. */
  final void settle() {
    settled = true;
    if (arrival.request().isStreamingList() && findRuleAgain()) {
      submitToRule();
    } else if (share != null) {
      share.settle();
    }
  }

  final void decide(Admission admission) {
    around.monitor.defer(() -> listener.accept(admission));
  }

  final long waited() {
    return around.monitor.nanos() - arrival.arrivedAt();
  }

  /** Safe to repeat. */
  void leave() {
    giveShareBack();
    around.roster.remove(this);
  }

  private void revokeIfDue() {
    Consumer<Refusal> call = ender;
    Refusal refusal = revocation;
    if (call != null && refusal != null) {
      ender = null;
      around.monitor.defer(() -> call.accept(refusal));
    }
  }

  private void giveShareBack() {
    if (share != null) {
      share.release();
      share = null;
    }
  }

  private boolean isWatch() {
    return arrival.request().isWatch();
  }

  private String user() {
    return arrival.user().name();
  }
}
