package usher.placement;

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
  static final int MOST_TRAILS = 20_000;

  /** Delays closer than this count as the same. */
  private static final long DELAY_STEP_NANOS = 5_000_000;

  private final RandomGenerator random;
  private final Map<Long, Site> trails = new LinkedHashMap<>();
  private List<Site> sites = List.of();
  private Spread spread = Spread.DEFAULT;

  public Placement(RandomGenerator random) {
    this.random = random;
  }

  /** A site that is left out keeps its counts, and can still be released from. */
  public void configure(List<Site> newSites, Spread newSpread) {
    sites = List.copyOf(newSites);
    spread = newSpread;
  }

  /**
   * Counts the request on the site that it returns, until {@link #release}.
   *
   * @param version the one that the client's connection has seen so far, or empty
   * @param failed the sites that this request has tried
   */
  public @Nullable Site place(Need need, String version, List<Site> failed) {
    List<Site> left = healthy();
    if (left.isEmpty()) {
      return null;
    }
    if (!version.isEmpty()) {
      left = prefer(left, site -> site.version.equals(version) || site.version.isEmpty());
    }
    left = prefer(left, site -> !failed.contains(site));
    // A watch uses up its trail: when it resumes, it has no list's cache to keep up with.
    Site chosen =
        need.kind() == Need.Kind.WATCH
            ? forWatch(need, left, trails.remove(need.trail()))
            : forRequest(need, left);
    chosen.count(need, 1);
    if (need.isList()) {
      trails.remove(need.trail());
      trails.put(need.trail(), chosen);
      if (trails.size() > MOST_TRAILS) {
        trails.remove(trails.keySet().iterator().next());
      }
    }
    return chosen;
  }

  public void release(Site site, Need need) {
    site.count(need, -1);
  }

  /**
   * Whether a watch should leave this site to even things out. The aim is half of maxSkew, so that
   * the next few to close do not undo it.
   */
  public boolean hasTooMany(Site site, String resource) {
    if (!leads(site, resource)) {
      return false;
    }
    // A move that would only shift the trouble is not worth ending a watch for.
    Need watch = new Need(Need.Kind.WATCH, resource, 0, false, 0);
    List<Site> healthy = healthy();
    site.count(watch, -1);
    Site next = forWatch(watch, healthy, null);
    int gain = totals(healthy).gap(site, next) + ofResource(healthy, resource).gap(site, next);
    site.count(watch, 1);
    return gain > 0;
  }

  public boolean isUneven() {
    return sites.stream()
        .anyMatch(site -> site.watchesByResource.keySet().stream().anyMatch(r -> leads(site, r)));
  }

  public boolean versionsDiffer() {
    return healthy().stream().map(Site::version).filter(v -> !v.isEmpty()).distinct().count() > 1;
  }

  private boolean leads(Site site, String resource) {
    List<Site> healthy = healthy();
    return healthy.contains(site)
        && (totals(healthy).lead(site) > Math.max(1, spread.maxSkew() / 2)
            || ofResource(healthy, resource).lead(site) > spread.maxSkew());
  }

  private Site forWatch(Need need, List<Site> allowed, @Nullable Site listedAt) {
    long from = need.resourceVersion();
    List<Site> left =
        prefer(allowed, s -> from == 0 || from >= s.oldestResourceVersion || s == listedAt);
    Tally all = totals(left);
    Tally alike = ofResource(left, need.resource());
    int maxSkew = spread.maxSkew();
    left = prefer(left, site -> all.zoneLead(site) < maxSkew);
    left = prefer(left, site -> all.serverLead(site) < maxSkew);
    left = prefer(left, site -> alike.zoneLead(site) < maxSkew);
    left = prefer(left, site -> alike.serverLead(site) < maxSkew);
    if (listedAt != null && left.contains(listedAt)) {
      return listedAt;
    }
    left = least(left, site -> all.zoneLead(site) + alike.zoneLead(site));
    return leastBusy(least(left, site -> all.serverLead(site) + alike.serverLead(site)));
  }

  private Site forRequest(Need need, List<Site> left) {
    Site listedAt = need.nextPage() ? trails.get(need.trail()) : null;
    if (listedAt != null && left.contains(listedAt)) {
      return listedAt;
    }
    return leastBusy(
        switch (need.kind()) {
          case COSTLY_LIST -> least(left, s -> (s.costlyLists() + 1) / (s.weight * s.costlySeats));
          case LEASE -> least(left, Placement::unrest);
          default -> left;
        });
  }

  private static double unrest(Site site) {
    long delaySteps = site.delayNanos / DELAY_STEP_NANOS;
    return (1 + delaySteps + site.costlyLists()) / site.weight;
  }

  /** With this noise, idle servers are chosen in proportion to their capacity. */
  private Site leastBusy(List<Site> left) {
    return least(left, s -> (s.requests() + random.nextExponential()) / (s.weight * s.cheapSeats))
        .get(0);
  }

  private List<Site> healthy() {
    return filter(sites, site -> site.weight > 0);
  }

  private Tally totals(List<Site> among) {
    return new Tally(among, spread.byZone(), Site::watches);
  }

  private Tally ofResource(List<Site> among, String resource) {
    return new Tally(among, spread.byZone(), site -> site.watchesOf(resource));
  }

  private static List<Site> prefer(List<Site> among, Predicate<Site> wanted) {
    List<Site> preferred = filter(among, wanted);
    return preferred.isEmpty() ? among : preferred;
  }

  private static List<Site> filter(List<Site> among, Predicate<Site> wanted) {
    List<Site> kept = new ArrayList<>(among);
    kept.removeIf(wanted.negate());
    return kept;
  }

  /** All that share the lowest score. */
  private static List<Site> least(List<Site> among, ToDoubleFunction<Site> score) {
    List<Site> best = new ArrayList<>(among.size());
    double lowest = Double.POSITIVE_INFINITY;
    for (Site site : among) {
      double own = score.applyAsDouble(site);
      if (own < lowest) {
        lowest = own;
        best.clear();
      }
      if (own <= lowest) {
        best.add(site);
      }
    }
    return best;
  }
}
