package usher.lab.storm;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import usher.lab.load.Sample;

/**
 * How a set of scheduled requests fared. Failed and unfinished ones count in the percentiles too,
 * the unfinished at their age, which understates them.
 *
 * @param refused the 429s met, each of which was retried
 * @param refusedByServer those of them that the server's own flow control gave
 * @param failures by cause
 */
public record Latency(
    int requests,
    double p50Millis,
    double p90Millis,
    double p99Millis,
    double maxMillis,
    long unfinished,
    long refused,
    long refusedByServer,
    long failed,
    Map<String, Long> failures) {

  static Latency of(List<Sample> samples) {
    long[] nanos = samples.stream().mapToLong(Sample::nanos).sorted().toArray();
    List<String> faults = samples.stream().map(Sample::fault).filter(Objects::nonNull).toList();
    return new Latency(
        nanos.length,
        percentileMillis(nanos, 50),
        percentileMillis(nanos, 90),
        percentileMillis(nanos, 99),
        percentileMillis(nanos, 100),
        samples.stream().filter(sample -> !sample.finished()).count(),
        samples.stream().mapToLong(Sample::refusals).sum(),
        samples.stream().mapToLong(Sample::serverRefusals).sum(),
        faults.size(),
        faults.stream()
            .collect(Collectors.groupingBy(f -> f, TreeMap::new, Collectors.counting())));
  }

  /** By nearest rank. */
  private static double percentileMillis(long[] sorted, int percent) {
    if (sorted.length == 0) {
      return 0;
    }
    int rank = (sorted.length * percent + 99) / 100;
    return Math.round(sorted[rank - 1] / 1e4) / 100.0;
  }
}
