package usher.core.admission;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import usher.core.request.Refusal;

/** Brings the requests that are already inside admission under new rules. */
final class RuleChange {
  private record Refused(Passage passage, Refusal refusal) {}

  private RuleChange() {}

  /** To be called under the monitor, once the new rules are in place. */
  static void apply(List<Entrant> newestFirst) {
    // Those at the server count first, and what room they leave goes to the longest waiting.
    Deque<Passage> waiting = new ArrayDeque<>();
    for (Entrant entrant : newestFirst) {
      if (!entrant.findRuleAgain()) {
        continue;
      }
      if (entrant instanceof Passage passage && passage.isWaiting()) {
        waiting.addFirst(passage);
      } else {
        entrant.submitToRule();
      }
    }
    Deque<Refused> refused = new ArrayDeque<>();
    for (Passage passage : waiting) {
      Refusal refusal = passage.askRule();
      if (refusal != null) {
        refused.addFirst(new Refused(passage, refusal));
      }
    }
    // Newest first, since one that leaves the head of a queue may let the next start.
    for (Refused next : refused) {
      if (next.passage().isWaiting()) {
        next.passage().turnAway(next.refusal());
      } else if (!next.passage().hasEnded()) {
        next.passage().submitToRule();
      }
    }
    waiting.forEach(Passage::requeueIfMoved);
  }
}
