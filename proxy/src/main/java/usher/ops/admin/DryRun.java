package usher.ops.admin;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import usher.core.override.Plan;
import usher.core.request.RequestInfo;
import usher.ops.flows.Flows.Sample;

/** The present flows to which a planned rule would apply, after precedence and protections. */
final class DryRun {
  private static final int KINDS_SHOWN = 3;

  /** The part of one client's traffic that the rule would hit. */
  record Hit(
      String user,
      String userAgent,
      double requestsPerSecond,
      int openWatches,
      List<String> requests) {}

  private DryRun() {}

  /** The busiest first. */
  static List<Hit> hits(Plan plan, List<Sample> samples) {
    Map<List<String>, List<Sample>> byClient =
        samples.stream()
            .filter(sample -> applies(plan, sample))
            .sorted(Comparator.comparingDouble(Sample::requestsPerSecond).reversed())
            .collect(
                Collectors.groupingBy(
                    sample -> List.of(sample.user().name(), sample.userAgent()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    return byClient.values().stream()
        .map(DryRun::hit)
        .sorted(Comparator.comparingDouble(Hit::requestsPerSecond).reversed())
        .toList();
  }

  private static boolean applies(Plan plan, Sample sample) {
    return plan.added()
        .equals(plan.outcome().match(sample.request(), sample.user(), sample.userAgent()));
  }

  private static Hit hit(List<Sample> samples) {
    return new Hit(
        samples.get(0).user().name(),
        samples.get(0).userAgent(),
        Math.round(100 * samples.stream().mapToDouble(Sample::requestsPerSecond).sum()) / 100.0,
        samples.stream().mapToInt(Sample::openWatches).sum(),
        samples.stream()
            .map(sample -> kind(sample.request()))
            .distinct()
            .limit(KINDS_SHOWN)
            .toList());
  }

  private static String kind(RequestInfo request) {
    String part = request.subresource().isEmpty() ? "" : "/" + request.subresource();
    return request.verb()
        + " "
        + (request.resourceRequest() ? request.resource() + part : request.path());
  }
}
