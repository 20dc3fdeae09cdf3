package usher.admission;

import java.util.EnumMap;
import java.util.Map;
import usher.request.Reason;

/**
 * What enforcing would have done to one priority level's requests over some time.
 *
 * @param delayed those that would have been admitted after a wait in a queue
 */
public record Rehearsals(long delayed, long longestWaitNanos, Map<Reason, Long> refused) {
  static Rehearsals of(Rehearsal one) {
    return one.refusal() == null
        ? new Rehearsals(1, one.waitedNanos(), Map.of())
        : new Rehearsals(0, 0, Map.of(one.refusal().reason(), 1L));
  }

  Rehearsals plus(Rehearsals more) {
    Map<Reason, Long> sum = new EnumMap<>(Reason.class);
    sum.putAll(refused);
    more.refused.forEach((reason, count) -> sum.merge(reason, count, Long::sum));
    return new Rehearsals(
        delayed + more.delayed, Math.max(longestWaitNanos, more.longestWaitNanos), sum);
  }
}
