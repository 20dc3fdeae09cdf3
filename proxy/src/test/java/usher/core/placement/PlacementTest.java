package usher.core.placement;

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
import usher.core.placement.PlacementHint.Kind;

/** Each rule is checked at every step against a recount of the open requests. */
class PlacementTest {
  private record Open(EndpointLoad endpoint, PlacementHint hint) {}

  private final List<Open> open = new ArrayList<>();
  private final List<EndpointLoad> endpoints = new ArrayList<>();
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
      PlacementHint hint = watch(randomResource(), random.nextInt(5));
      place(list(Kind.LIST, hint.affinityKey(), false));
      List<EndpointLoad> evenInAll =
          healthy().stream().filter(s -> fits(s, this::isWatch)).toList();
      List<EndpointLoad> evenInBoth =
          evenInAll.stream().filter(s -> fits(s, watchOf(hint))).toList();

      assertThat(evenInBoth.isEmpty() ? evenInAll : evenInBoth).contains(place(hint));
    }
    for (EndpointLoad endpoint : endpoints) {
      assertThat(endpoint.watches()).isEqualTo(recount(endpoint, this::isWatch));
      assertThat(endpoint.requests()).isEqualTo(recount(endpoint, hint -> !isWatch(hint)));
      assertThat(endpoint.watchesOf("r0")).isEqualTo(recount(endpoint, watchOf(watch("r0", 0))));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void pagesAndTheWatchFollowTheirListUnlessSpreadForbids(long seed) {
    randomCluster(seed);
    for (int step = 0; step < 1000; step++) {
      churn();
      EndpointLoad listedAt = place(list(Kind.COSTLY_LIST, step, false));
      assertThat(place(list(Kind.COSTLY_LIST, step, true))).isSameAs(listedAt);
      PlacementHint hint = watch(randomResource(), step);
      boolean allowed = fits(listedAt, this::isWatch) && fits(listedAt, watchOf(hint));
      boolean forbidden = !fits(listedAt, this::isWatch);

      EndpointLoad watchedAt = place(hint);

      if (allowed || forbidden) {
        assertThat(watchedAt == listedAt).isEqualTo(allowed);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void costlyListsAndLeasesGoWhereFewestCostlyListsRun(long seed) {
    randomCluster(seed);
    Predicate<PlacementHint> costly = hint -> hint.kind() == Kind.COSTLY_LIST;
    for (int step = 0; step < 1000; step++) {
      churn();
      Map<EndpointLoad, Integer> before = new HashMap<>();
      healthy().forEach(endpoint -> before.put(endpoint, recount(endpoint, costly)));

      EndpointLoad chosen =
          place(random.nextBoolean() ? PlacementHint.LEASE : list(Kind.COSTLY_LIST, step, false));

      assertThat(before.get(chosen)).isEqualTo(Collections.min(before.values()));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void movingTheWatchesThatAreTooManyEvensThingsOut(long seed) {
    randomCluster(seed);
    endpoints.get(0).setWeight(0);
    for (int i = 0; i < 400; i++) {
      place(watch(randomResource(), -1));
    }
    endpoints.get(0).setWeight(1);

    int moves = 0;
    for (int round = 0; round < 3; round++) {
      for (Open each : List.copyOf(open)) {
        if (placement.hasTooMany(each.endpoint(), each.hint().resource())) {
          close(each);
          place(each.hint());
          moves++;
        }
      }
    }

    Map<Object, Integer> counts = new HashMap<>();
    endpoints.forEach(s -> counts.merge(spread.byZone() ? s.zone : s, s.watches(), Integer::sum));
    assertThat(Collections.max(counts.values()) - Collections.min(counts.values()))
        .isLessThanOrEqualTo(spread.maxSkew());
    assertThat(moves).isLessThan(500);
  }

  @Test
  void leasesAvoidASlowServer() {
    cluster(2);
    endpoints.get(0).setCapacity(1, 1, 40_000_000);
    for (int i = 0; i < 50; i++) {
      assertThat(place(PlacementHint.LEASE)).isSameAs(endpoints.get(1));
    }
  }

  @Test
  void aConnectionKeepsItsVersionWhileAnyServerHasIt() {
    cluster(3);
    endpoints.forEach(endpoint -> endpoint.setVersion("v1.34.1"));
    endpoints.get(2).setVersion("v1.33.4");
    for (int i = 0; i < 50; i++) {
      assertThat(placement.place(watch("pods", 0), "v1.33.4", List.of()))
          .isSameAs(endpoints.get(2));
    }
    assertThat(placement.versionsDiffer()).isTrue();

    endpoints.get(2).setWeight(0);

    assertThat(placement.place(PlacementHint.QUICK, "v1.33.4", List.of()).version())
        .isEqualTo("v1.34.1");
    assertThat(placement.versionsDiffer()).isFalse();
  }

  @Test
  void aWatchDoesNotResumeWhereItsVersionIsTooOld() {
    cluster(2);
    endpoints.get(0).setOldestResourceVersion(500);
    for (int i = 0; i < 30; i++) {
      assertThat(place(new PlacementHint(Kind.WATCH, "pods", 0, false, 499)))
          .isSameAs(endpoints.get(1));
    }
    assertThat(place(new PlacementHint(Kind.WATCH, "pods", 0, false, 500)))
        .isSameAs(endpoints.get(0));
  }

  @Test
  void idleServersAreChosenInProportionToWeightAndCapacity() {
    cluster(2);
    endpoints.get(0).setWeight(0.5);
    endpoints.get(1).setCapacity(2, 1, 0);
    int toFirst = 0;
    for (int i = 0; i < 10_000; i++) {
      toFirst += place(PlacementHint.QUICK) == endpoints.get(0) ? 1 : 0;
      close(open.get(0));
    }
    assertThat(toFirst).isBetween(1800, 2200);
  }

  @Test
  void aFailedServerIsTriedAgainOnlyIfNoOtherIsLeft() {
    cluster(2);
    List<EndpointLoad> failed = List.of(endpoints.get(0));
    for (int i = 0; i < 20; i++) {
      assertThat(placement.place(PlacementHint.QUICK, "", failed)).isSameAs(endpoints.get(1));
    }
    endpoints.get(1).setWeight(0);
    assertThat(placement.place(PlacementHint.QUICK, "", failed)).isSameAs(endpoints.get(0));
    endpoints.get(0).setWeight(0);
    assertThat(placement.place(PlacementHint.QUICK, "", failed)).isNull();
  }

  @Test
  void onlyTheLatestListsAreRemembered() {
    cluster(2);
    endpoints.get(1).setWeight(0);
    for (int affinityKey = 0; affinityKey <= Placement.MAX_AFFINITIES; affinityKey++) {
      place(list(Kind.COSTLY_LIST, affinityKey, false));
    }
    endpoints.get(1).setWeight(1);

    assertThat(place(list(Kind.COSTLY_LIST, 1, true))).isSameAs(endpoints.get(0));
    assertThat(place(list(Kind.COSTLY_LIST, 0, true))).isSameAs(endpoints.get(1));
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
      EndpointLoad endpoint = new EndpointLoad("server-" + i);
      endpoint.setZone("zone-" + random.nextInt(3));
      endpoint.setWeight(1);
      endpoints.add(endpoint);
    }
    placement = new Placement(random.split());
    placement.configure(endpoints, spread);
  }

  /** Some requests end, and now and then a server other than the first goes or returns. */
  private void churn() {
    while (open.size() > 150 || (!open.isEmpty() && random.nextInt(3) == 0)) {
      close(open.get(random.nextInt(open.size())));
    }
    if (random.nextInt(60) == 0) {
      EndpointLoad endpoint = endpoints.get(1 + random.nextInt(endpoints.size() - 1));
      endpoint.setWeight(1 - endpoint.weight);
    }
  }

  private EndpointLoad place(PlacementHint hint) {
    EndpointLoad endpoint = placement.place(hint, "", List.of());
    open.add(new Open(endpoint, hint));
    return endpoint;
  }

  private void close(Open ended) {
    open.remove(ended);
    placement.release(ended.endpoint(), ended.hint());
  }

  /** Whether one more would keep the skew, between zones and then among the zone's servers. */
  private boolean fits(EndpointLoad endpoint, Predicate<PlacementHint> counted) {
    Function<EndpointLoad, String> zoneOf = each -> spread.byZone() ? each.zone : "";
    Map<String, Integer> zones = new HashMap<>();
    List<Integer> neighbours = new ArrayList<>();
    for (EndpointLoad each : healthy()) {
      zones.merge(zoneOf.apply(each), recount(each, counted), Integer::sum);
      if (zoneOf.apply(each).equals(zoneOf.apply(endpoint))) {
        neighbours.add(recount(each, counted));
      }
    }
    return zones.get(zoneOf.apply(endpoint)) + 1 - Collections.min(zones.values())
            <= spread.maxSkew()
        && recount(endpoint, counted) + 1 - Collections.min(neighbours) <= spread.maxSkew();
  }

  private int recount(EndpointLoad endpoint, Predicate<PlacementHint> counted) {
    return (int)
        open.stream().filter(o -> o.endpoint() == endpoint && counted.test(o.hint())).count();
  }

  private List<EndpointLoad> healthy() {
    return endpoints.stream().filter(endpoint -> endpoint.weight > 0).toList();
  }

  private String randomResource() {
    return "r" + Math.min(random.nextInt(6), random.nextInt(6));
  }

  private boolean isWatch(PlacementHint hint) {
    return hint.kind() == Kind.WATCH;
  }

  private Predicate<PlacementHint> watchOf(PlacementHint model) {
    return hint -> isWatch(hint) && hint.resource().equals(model.resource());
  }

  private static PlacementHint watch(String resource, long affinityKey) {
    return new PlacementHint(Kind.WATCH, resource, affinityKey, false, 0);
  }

  private static PlacementHint list(Kind kind, long affinityKey, boolean nextPage) {
    return new PlacementHint(kind, "", affinityKey, nextPage, 0);
  }
}
