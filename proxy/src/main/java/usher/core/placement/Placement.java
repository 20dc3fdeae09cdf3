package usher.core.placement;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Narrows the servers by one rule after another, the strongest first. A rule that would leave none
 * is skipped, so a request is refused only if no server takes any.
 */
public final class Placement {
  /** Lists whose server is remembered. The oldest gives way. */
  static final int MAX_AFFINITIES = 20_000;

  /** Delays closer than this count as the same. */
  private static final long DELAY_STEP_NANOS = 5_000_000;

  private final RandomGenerator random;
  private final Map<Long, EndpointLoad> affinities = new LinkedHashMap<>();
  private List<EndpointLoad> endpoints = List.of();
  private Spread spread = Spread.DEFAULT;

  public Placement(RandomGenerator random) {
    this.random = random;
  }

  /** An endpoint that is left out keeps its counts, and can still be released from. */
  public void configure(List<EndpointLoad> newEndpoints, Spread newSpread) {
    endpoints = List.copyOf(newEndpoints);
    spread = newSpread;
  }

  /**
   * Counts the request on the endpoint that it returns, until {@link #release}.
   *
   * @param version the one that the client's connection has seen so far, or empty
   * @param failed the endpoints that this request has tried
   */
  public @Nullable EndpointLoad place(
      PlacementHint hint, String version, List<EndpointLoad> failed) {
    List<EndpointLoad> left = healthy();
    if (left.isEmpty()) {
      return null;
    }
    left = prefer(left, endpoint -> !failed.contains(endpoint));
    left = prefer(left, endpoint -> endpoint.suits(version));
    // A watch uses up its affinity: when it resumes, it has no list's cache to keep up with.
    EndpointLoad chosen =
        hint.kind() == PlacementHint.Kind.WATCH
            ? forWatch(hint, left, affinities.remove(hint.affinityKey()))
            : forRequest(hint, left);
    chosen.count(hint, 1);
    if (hint.isList()) {
      affinities.remove(hint.affinityKey());
      affinities.put(hint.affinityKey(), chosen);
      if (affinities.size() > MAX_AFFINITIES) {
        affinities.remove(affinities.keySet().iterator().next());
      }
    }
    return chosen;
  }

  public void release(EndpointLoad endpoint, PlacementHint hint) {
    endpoint.count(hint, -1);
  }

  /**
   * Whether a watch should leave this endpoint to even things out. The aim is half of maxSkew, so
   * that the next few to close do not undo it.
   */
  public boolean hasTooMany(EndpointLoad endpoint, String resource) {
    if (!leads(endpoint, resource)) {
      return false;
    }
    // A move that would only shift the trouble is not worth ending a watch for.
    PlacementHint watch = new PlacementHint(PlacementHint.Kind.WATCH, resource, 0, false, 0);
    List<EndpointLoad> healthy = healthy();
    endpoint.count(watch, -1);
    EndpointLoad next = forWatch(watch, healthy, null);
    int gain =
        totals(healthy).gap(endpoint, next) + ofResource(healthy, resource).gap(endpoint, next);
    endpoint.count(watch, 1);
    return gain > 0;
  }

  public boolean isUneven() {
    return endpoints.stream()
        .anyMatch(
            endpoint ->
                endpoint.watchesByResource.keySet().stream().anyMatch(r -> leads(endpoint, r)));
  }

  public boolean versionsDiffer() {
    return healthy().stream()
            .map(EndpointLoad::version)
            .filter(v -> !v.isEmpty())
            .distinct()
            .count()
        > 1;
  }

  private boolean leads(EndpointLoad endpoint, String resource) {
    List<EndpointLoad> healthy = healthy();
    return healthy.contains(endpoint)
        && (totals(healthy).lead(endpoint) > Math.max(1, spread.maxSkew() / 2)
            || ofResource(healthy, resource).lead(endpoint) > spread.maxSkew());
  }

  private EndpointLoad forWatch(
      PlacementHint hint, List<EndpointLoad> allowed, @Nullable EndpointLoad listedAt) {
    long from = hint.resourceVersion();
    List<EndpointLoad> left =
        prefer(allowed, s -> from == 0 || from >= s.oldestResourceVersion || s == listedAt);
    WatchSkew all = totals(left);
    WatchSkew alike = ofResource(left, hint.resource());
    int maxSkew = spread.maxSkew();
    left = prefer(left, endpoint -> all.zoneLead(endpoint) < maxSkew);
    left = prefer(left, endpoint -> all.serverLead(endpoint) < maxSkew);
    left = prefer(left, endpoint -> alike.zoneLead(endpoint) < maxSkew);
    left = prefer(left, endpoint -> alike.serverLead(endpoint) < maxSkew);
    if (listedAt != null && left.contains(listedAt)) {
      return listedAt;
    }
    left = least(left, endpoint -> all.zoneLead(endpoint) + alike.zoneLead(endpoint));
    return leastBusy(
        least(left, endpoint -> all.serverLead(endpoint) + alike.serverLead(endpoint)));
  }

  private EndpointLoad forRequest(PlacementHint hint, List<EndpointLoad> left) {
    EndpointLoad listedAt = hint.nextPage() ? affinities.get(hint.affinityKey()) : null;
    if (listedAt != null && left.contains(listedAt)) {
      return listedAt;
    }
    return leastBusy(
        switch (hint.kind()) {
          case COSTLY_LIST -> least(left, s -> (s.costlyLists() + 1) / (s.weight * s.costlySeats));
          case LEASE -> least(left, Placement::unrest);
          default -> left;
        });
  }

  private static double unrest(EndpointLoad endpoint) {
    long delaySteps = endpoint.delayNanos / DELAY_STEP_NANOS;
    return (1 + delaySteps + endpoint.costlyLists()) / endpoint.weight;
  }

  /** With this noise, idle servers are chosen in proportion to their capacity. */
  private EndpointLoad leastBusy(List<EndpointLoad> left) {
    return least(left, s -> (s.requests() + random.nextExponential()) / (s.weight * s.cheapSeats))
        .get(0);
  }

  private List<EndpointLoad> healthy() {
    return filter(endpoints, endpoint -> endpoint.weight > 0);
  }

  private WatchSkew totals(List<EndpointLoad> among) {
    return new WatchSkew(among, spread.byZone(), EndpointLoad::watches);
  }

  private WatchSkew ofResource(List<EndpointLoad> among, String resource) {
    return new WatchSkew(among, spread.byZone(), endpoint -> endpoint.watchesOf(resource));
  }

  private static List<EndpointLoad> prefer(
      List<EndpointLoad> among, Predicate<EndpointLoad> wanted) {
    List<EndpointLoad> preferred = filter(among, wanted);
    return preferred.isEmpty() ? among : preferred;
  }

  private static List<EndpointLoad> filter(
      List<EndpointLoad> among, Predicate<EndpointLoad> wanted) {
    List<EndpointLoad> kept = new ArrayList<>(among);
    kept.removeIf(wanted.negate());
    return kept;
  }

  /** All that share the lowest score. */
  private static List<EndpointLoad> least(
      List<EndpointLoad> among, ToDoubleFunction<EndpointLoad> score) {
    List<EndpointLoad> best = new ArrayList<>(among.size());
    double lowest = Double.POSITIVE_INFINITY;
    for (EndpointLoad endpoint : among) {
      double own = score.applyAsDouble(endpoint);
      if (own < lowest) {
        lowest = own;
        best.clear();
      }
      if (own <= lowest) {
        best.add(endpoint);
      }
    }
    return best;
  }
}
