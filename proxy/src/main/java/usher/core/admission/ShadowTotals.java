package usher.core.admission;

import java.util.EnumMap;
import java.util.Map;
import usher.core.request.Reason;

/**
 * What enforcing would have done to one priority level's requests over some time.
 *
 * @param delayed those that would have been admitted after a wait in a queue
 */
public record ShadowTotals(long delayed, long longestWaitNanos, Map<Reason, Long> refused) {
  static ShadowTotals of(ShadowResult one) {
    return one.refusal() == null
        ? new ShadowTotals(1, one.waitedNanos(), Map.of())
        : new ShadowTotals(0, 0, Map.of(one.refusal().reason(), 1L));
  }

  ShadowTotals plus(ShadowTotals more) {
    Map<Reason, Long> sum = new EnumMap<>(Reason.class);
    sum.putAll(refused);
    more.refused.forEach((reason, count) -> sum.merge(reason, count, Long::sum));
    return new ShadowTotals(
        delayed + more.delayed, Math.max(longestWaitNanos, more.longestWaitNanos), sum);
  }
}
