package usher.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import usher.placement.Need.Kind;

/** Each rule is checked at every step against a recount of the open requests. */
class PlacementTest {
  private record Open(Site site, Need need) {}

  private final List<Open> open = new ArrayList<>();
  private final List<Site> sites = new ArrayList<>();
  private SplittableRandom random;
  private Placement placement;
  private Spread spread;

  static LongStream seeds() {
    return LongStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noWatchIsPlacedBeyondTheSkew(long seed) {
    randomCluster(seed);
    for (int step = 0; step < 1500; step++) {
      churn();
      Need need = watch(randomResource(), random.nextInt(5));
      place(list(Kind.LIST, need.trail(), false));
      List<Site> evenInAll = healthy().stream().filter(s -> fits(s, this::isWatch)).toList();
      List<Site> evenInBoth = evenInAll.stream().filter(s -> fits(s, watchOf(need))).toList();

      assertThat(evenInBoth.isEmpty() ? evenInAll : evenInBoth).contains(place(need));
    }
    for (Site site : sites) {
      assertThat(site.watches()).isEqualTo(recount(site, this::isWatch));
      assertThat(site.requests()).isEqualTo(recount(site, need -> !isWatch(need)));
      assertThat(site.watchesOf("r0")).isEqualTo(recount(site, watchOf(watch("r0", 0))));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void pagesAndTheWatchFollowTheirListUnlessSpreadForbids(long seed) {
    randomCluster(seed);
    for (int step = 0; step < 1000; step++) {
      churn();
      Site listedAt = place(list(Kind.COSTLY_LIST, step, false));
      assertThat(place(list(Kind.COSTLY_LIST, step, true))).isSameAs(listedAt);
      Need need = watch(randomResource(), step);
      boolean allowed = fits(listedAt, this::isWatch) && fits(listedAt, watchOf(need));
      boolean forbidden = !fits(listedAt, this::isWatch);

      Site watchedAt = place(need);

      if (allowed || forbidden) {
        assertThat(watchedAt == listedAt).isEqualTo(allowed);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void costlyListsAndLeasesGoWhereFewestCostlyListsRun(long seed) {
    randomCluster(seed);
    Predicate<Need> costly = need -> need.kind() == Kind.COSTLY_LIST;
    for (int step = 0; step < 1000; step++) {
      churn();
      Map<Site, Integer> before = new HashMap<>();
      healthy().forEach(site -> before.put(site, recount(site, costly)));

      Site chosen = place(random.nextBoolean() ? Need.LEASE : list(Kind.COSTLY_LIST, step, false));

      assertThat(before.get(chosen)).isEqualTo(Collections.min(before.values()));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void movingTheWatchesThatAreTooManyEvensThingsOut(long seed) {
    randomCluster(seed);
    sites.get(0).setWeight(0);
    for (int i = 0; i < 400; i++) {
      place(watch(randomResource(), -1));
    }
    sites.get(0).setWeight(1);

    int moves = 0;
    for (int round = 0; round < 3; round++) {
      for (Open each : List.copyOf(open)) {
        if (placement.hasTooMany(each.site(), each.need().resource())) {
          close(each);
          place(each.need());
          moves++;
        }
      }
    }

    Map<Object, Integer> counts = new HashMap<>();
    sites.forEach(s -> counts.merge(spread.byZone() ? s.zone : s, s.watches(), Integer::sum));
    assertThat(Collections.max(counts.values()) - Collections.min(counts.values()))
        .isLessThanOrEqualTo(spread.maxSkew());
    assertThat(moves).isLessThan(500);
  }

  @Test
  void leasesAvoidASlowServer() {
    cluster(2);
    sites.get(0).setCapacity(1, 1, 40_000_000);
    for (int i = 0; i < 50; i++) {
      assertThat(place(Need.LEASE)).isSameAs(sites.get(1));
    }
  }

  @Test
  void aConnectionKeepsItsVersionWhileAnyServerHasIt() {
    cluster(3);
    sites.forEach(site -> site.setVersion("v1.34.1"));
    sites.get(2).setVersion("v1.33.4");
    for (int i = 0; i < 50; i++) {
      assertThat(placement.place(watch("pods", 0), "v1.33.4", List.of())).isSameAs(sites.get(2));
    }
    assertThat(placement.versionsDiffer()).isTrue();

    sites.get(2).setWeight(0);

    assertThat(placement.place(Need.QUICK, "v1.33.4", List.of()).version()).isEqualTo("v1.34.1");
    assertThat(placement.versionsDiffer()).isFalse();
  }

  @Test
  void aWatchDoesNotResumeWhereItsVersionIsTooOld() {
    cluster(2);
    sites.get(0).setOldestResourceVersion(500);
    for (int i = 0; i < 30; i++) {
      assertThat(place(new Need(Kind.WATCH, "pods", 0, false, 499))).isSameAs(sites.get(1));
    }
    assertThat(place(new Need(Kind.WATCH, "pods", 0, false, 500))).isSameAs(sites.get(0));
  }

  @Test
  void idleServersAreChosenInProportionToWeightAndCapacity() {
    cluster(2);
    sites.get(0).setWeight(0.5);
    sites.get(1).setCapacity(2, 1, 0);
    int toFirst = 0;
    for (int i = 0; i < 10_000; i++) {
      toFirst += place(Need.QUICK) == sites.get(0) ? 1 : 0;
      close(open.get(0));
    }
    assertThat(toFirst).isBetween(1800, 2200);
  }

  @Test
  void aFailedServerIsTriedAgainOnlyIfNoOtherIsLeft() {
    cluster(2);
    List<Site> failed = List.of(sites.get(0));
    for (int i = 0; i < 20; i++) {
      assertThat(placement.place(Need.QUICK, "", failed)).isSameAs(sites.get(1));
    }
    sites.get(1).setWeight(0);
    assertThat(placement.place(Need.QUICK, "", failed)).isSameAs(sites.get(0));
    sites.get(0).setWeight(0);
    assertThat(placement.place(Need.QUICK, "", failed)).isNull();
  }

  @Test
  void onlyTheLatestListsAreRemembered() {
    cluster(2);
    sites.get(1).setWeight(0);
    for (int trail = 0; trail <= Placement.MOST_TRAILS; trail++) {
      place(list(Kind.COSTLY_LIST, trail, false));
    }
    sites.get(1).setWeight(1);

    assertThat(place(list(Kind.COSTLY_LIST, 1, true))).isSameAs(sites.get(0));
    assertThat(place(list(Kind.COSTLY_LIST, 0, true))).isSameAs(sites.get(1));
  }

  private void cluster(int servers) {
    random = new SplittableRandom(1);
    build(servers, Spread.DEFAULT);
  }

  private void randomCluster(long seed) {
    random = new SplittableRandom(seed);
    build(2 + random.nextInt(4), new Spread(random.nextBoolean(), 1 + random.nextInt(10)));
  }

  private void build(int servers, Spread chosen) {
    spread = chosen;
    for (int i = 0; i < servers; i++) {
      Site site = new Site("server-" + i);
      site.setZone("zone-" + random.nextInt(3));
      site.setWeight(1);
      sites.add(site);
    }
    placement = new Placement(random.split());
    placement.configure(sites, spread);
  }

  /** Some requests end, and now and then a server other than the first goes or returns. */
  private void churn() {
    while (open.size() > 150 || (!open.isEmpty() && random.nextInt(3) == 0)) {
      close(open.get(random.nextInt(open.size())));
    }
    if (random.nextInt(60) == 0) {
      Site site = sites.get(1 + random.nextInt(sites.size() - 1));
      site.setWeight(1 - site.weight);
    }
  }

  private Site place(Need need) {
    Site site = placement.place(need, "", List.of());
    open.add(new Open(site, need));
    return site;
  }

  private void close(Open ended) {
    open.remove(ended);
    placement.release(ended.site(), ended.need());
  }

  /** Whether one more would keep the skew, between zones and then among the zone's servers. */
  private boolean fits(Site site, Predicate<Need> counted) {
    Function<Site, String> zoneOf = each -> spread.byZone() ? each.zone : "";
    Map<String, Integer> zones = new HashMap<>();
    List<Integer> neighbours = new ArrayList<>();
    for (Site each : healthy()) {
      zones.merge(zoneOf.apply(each), recount(each, counted), Integer::sum);
      if (zoneOf.apply(each).equals(zoneOf.apply(site))) {
        neighbours.add(recount(each, counted));
      }
    }
    return zones.get(zoneOf.apply(site)) + 1 - Collections.min(zones.values()) <= spread.maxSkew()
        && recount(site, counted) + 1 - Collections.min(neighbours) <= spread.maxSkew();
  }

  private int recount(Site site, Predicate<Need> counted) {
    return (int) open.stream().filter(o -> o.site() == site && counted.test(o.need())).count();
  }

  private List<Site> healthy() {
    return sites.stream().filter(site -> site.weight > 0).toList();
  }

  private String randomResource() {
    return "r" + Math.min(random.nextInt(6), random.nextInt(6));
  }

  private boolean isWatch(Need need) {
    return need.kind() == Kind.WATCH;
  }

  private Predicate<Need> watchOf(Need model) {
    return need -> isWatch(need) && need.resource().equals(model.resource());
  }

  private static Need watch(String resource, long trail) {
    return new Need(Kind.WATCH, resource, trail, false, 0);
  }

  private static Need list(Kind kind, long trail, boolean nextPage) {
    return new Need(kind, "", trail, nextPage, 0);
  }
}
