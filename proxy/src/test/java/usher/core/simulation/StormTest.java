package usher.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.simulation.ModelServer.MS;
import static usher.core.simulation.Simulation.CONFIG_MAPS;
import static usher.testing.Requests.user;

import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.request.User;
import usher.core.simulation.ModelServer.Work;
import usher.core.simulation.Simulation.Call;
import usher.core.simulation.Simulation.Results;

/** Storms against a modelled server, with the same storm sent directly for comparison. */
class StormTest {
  private static final Work BIG = Work.list(180, 5_000_000);

  private static final int WATCHES_EACH = 67;
  private static final int AT_ONCE = 6;

  private record Outcome(double quietP99, int quietRefused, int floodServed, long peakBytes) {}

  private static Outcome storm(Simulation world, int clients, IntFunction<Call> flood) {
    Results quiet = world.quietUser();
    world.run(2);
    Results flooding = world.closedLoop(clients, flood);
    world.run(10);
    int refusedEarly = quiet.refused;
    quiet.reset();
    world.run(30);
    return new Outcome(
        quiet.millis(0.99),
        refusedEarly + quiet.refused,
        flooding.served(),
        world.server.peakBytes);
  }

  private static void assertBeatsDirect(int cores, int clients, IntFunction<Call> flood) {
    Outcome direct = storm(Simulation.direct(cores), clients, flood);
    Outcome usher = storm(Simulation.throughUsher(cores), clients, flood);

    assertThat(usher.quietP99()).isLessThan(direct.quietP99() / 10);
    assertThat(usher.quietRefused()).isZero();
    assertThat(usher.floodServed()).isGreaterThan((int) (0.8 * direct.floodServed()));
    assertThat(usher.peakBytes()).isLessThan(direct.peakBytes() / 4);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void oneUserLists(int cores) {
    assertBeatsDirect(
        cores, 32 * cores, i -> Call.of(user("mallory"), "flood", "GET", CONFIG_MAPS, BIG));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void aFleetLists(int cores) {
    assertBeatsDirect(
        cores, 100 * cores, i -> Call.of(user("agent-" + i), "agent/1", "GET", CONFIG_MAPS, BIG));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void aFleetWatchesFromVersionZeroOverAndOver(int cores) {
    String target = CONFIG_MAPS + "?watch=1&resourceVersion=0";
    assertBeatsDirect(
        cores, 100 * cores, i -> Call.of(user("agent-" + i), "agent/1", "GET", target, BIG));
  }

  @ParameterizedTest
  @CsvSource({"15, 400000", "100, 200", "900, 40000000"})
  void otherSizesAndScansThatReturnLittle(int cpuMillis, int bytes) {
    Work work = Work.list(cpuMillis, bytes);
    assertBeatsDirect(
        4,
        300,
        i ->
            Call.of(
                user("u" + i % 3),
                "x",
                "GET",
                "/apis/a.io/v1/things?labelSelector=n%3D" + i,
                work));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void writesThatManyWatchesFollow(int cores) {
    Simulation world = Simulation.throughUsher(cores);
    int watches = 2_000;
    for (int i = 0; i < watches; i++) {
      Call watch =
          Call.of(
              user("watcher"), "w", "GET", CONFIG_MAPS + "?watch=1&resourceVersion=7", Work.SMALL);
      world.sendUntilServed(world.results(), watch.keptOpen(), () -> {});
    }
    world.run(10);
    Work write = new Work(MS, 2_000, true, 0, watches);
    Outcome usher =
        storm(
            world,
            32 * cores,
            i -> Call.of(user("writer"), "w", "PATCH", CONFIG_MAPS + "/c" + i, write));

    double possibleEvents = 40.0 * cores * 1e9 / world.server.eventNanos;
    assertThat((double) world.server.eventsSent).isGreaterThan(0.5 * possibleEvents);
    // The server drops a watch that falls 1,000 events behind, and some at 10.
    assertThat(world.server.peakEventsOwed / watches).isLessThan(5L * cores);
    assertThat(usher.quietP99()).isLessThan(250);
    assertThat(usher.quietRefused()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void oneNamespaceFloodsEvents(int cores) {
    Work create = new Work(6 * MS, 900, true, 0, 0);
    User controller = user("system:kube-controller-manager");
    Simulation world = Simulation.throughUsher(cores);
    Results others =
        world.onSchedule(
            20, i -> Call.of(controller, "kcm", "POST", "/api/v1/namespaces/calm/events", create));
    Results flood =
        world.closedLoop(
            Math.min(500, 100 * cores),
            i -> Call.of(controller, "kcm", "POST", "/api/v1/namespaces/noisy/events", create));
    world.measure(5, 5, others, flood);

    assertThat(others.refused).isZero();
    assertThat(others.millis(0.99)).isLessThan(100);
    assertThat(flood.served()).isGreaterThan((int) (0.8 * 5 * cores * 1000 / 6));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void anOutsidersListDoesNotWaitBehindAFleet(int cores) {
    Simulation world = Simulation.throughUsher(cores);
    Results fleet =
        world.closedLoop(
            50 * cores, i -> Call.of(user("agent-" + i), "agent/1." + i, "GET", CONFIG_MAPS, BIG));
    Results outsider =
        world.onSchedule(
            0.5, i -> Call.of(user("alice"), "agent/1", "GET", "/api/v1/secrets", BIG));
    Results occasional =
        world.onSchedule(
            1 / 15.0, i -> Call.of(user("admin-" + i), "agent/1", "GET", CONFIG_MAPS, BIG));
    world.measure(10, 20, fleet, outsider);

    assertThat(outsider.millis(1)).isLessThan(fleet.millis(0.5) / 4);
    assertThat(occasional.millis(1)).isLessThan(fleet.millis(0.5) / 4);
  }

  @Test
  void posingAsManyProgramsWinsNoLargerShare() {
    Simulation world = Simulation.throughUsher(2);
    Results poser =
        world.closedLoop(
            30,
            i ->
                Call.of(
                    user("mallory"),
                    "agent" + i,
                    "GET",
                    CONFIG_MAPS + "?limit=" + (5000 + i),
                    BIG));
    Results honest =
        world.closedLoop(30, i -> Call.of(user("alice"), "kubectl", "GET", CONFIG_MAPS, BIG));
    world.measure(10, 40, poser, honest);

    assertThat((double) poser.served() / honest.served()).isBetween(0.8, 1.2);
  }

  @Test
  void moreServiceAccountsWinANamespaceNoLargerShare() {
    Simulation world = Simulation.throughUsher(8);
    Results six =
        world.closedLoop(
            48,
            i ->
                Call.of(user("system:serviceaccount:six:a" + i % 6), "x", "GET", CONFIG_MAPS, BIG));
    Results one =
        world.closedLoop(
            8, i -> Call.of(user("system:serviceaccount:one:a"), "x", "GET", CONFIG_MAPS, BIG));

    world.measure(5, 20, six, one);

    assertThat((double) six.served() / one.served()).isBetween(0.8, 1.25);
  }

  @Test
  void ignoringRetryAfterGainsNothing() {
    Simulation world = Simulation.throughUsher(2);
    Results rude =
        world.closedLoop(300, i -> Call.of(user("rude-" + i), "agent", "GET", CONFIG_MAPS, BIG));
    Results polite =
        world.closedLoop(300, i -> Call.of(user("polite-" + i), "agent", "GET", CONFIG_MAPS, BIG));
    rude.honoursRetryAfter = false;
    world.measure(20, 60, rude, polite);

    assertThat(polite.refused).isPositive();
    assertThat((double) rude.served() / polite.served()).isLessThan(1.15);
  }

  @Test
  void levelsShareByTheirSharesAndAnIdleLevelLendsAtOnce() {
    Simulation world = Simulation.throughUsher(8);
    User account = user("system:serviceaccount:shop:app", "system:serviceaccounts");
    Results low = world.closedLoop(60, i -> Call.of(account, "app", "GET", CONFIG_MAPS, BIG));
    Results global =
        world.closedLoop(60, i -> Call.of(user("alice"), "kubectl", "GET", CONFIG_MAPS, BIG));
    world.measure(10, 20, low, global);
    int both = low.served() + global.served();
    assertThat((double) low.served() / global.served()).isBetween(4.5, 5.5);

    low.stopped = true;
    world.measure(3, 4, global);
    assertThat(global.served()).isGreaterThan((int) (0.9 * both / 5));
  }

  @Test
  void costlyRequestsKeepGoingInAFloodOfCheapOnes() {
    Simulation world = Simulation.throughUsher(2);
    Results cheap =
        world.closedLoop(
            500, i -> Call.of(user("mallory"), "x", "GET", CONFIG_MAPS + "/a", Work.SMALL));
    Results costly = world.closedLoop(8, i -> Call.of(user("alice"), "y", "GET", CONFIG_MAPS, BIG));
    world.measure(10, 10, cheap, costly);

    assertThat(costly.served()).isGreaterThan(10);
    assertThat(cheap.served()).isGreaterThan(10_000);
  }

  @Test
  void everyLevelProgressesBesideAnExemptFloodThatTakesTheCapacity() {
    Simulation world = Simulation.throughUsher(2);
    Results exempt =
        world.closedLoop(
            16, i -> Call.of(user("admin", "system:masters"), "x", "GET", CONFIG_MAPS, BIG));
    Results limited =
        world.closedLoop(16, i -> Call.of(user("alice"), "y", "GET", CONFIG_MAPS, BIG));
    Results quiet = world.quietUser();
    world.measure(2, 8, exempt, limited, quiet);

    assertThat(limited.served()).isPositive().isLessThan(exempt.served() / 4);
    assertThat(quiet.refused).isZero();
  }

  @Test
  void renewalsGetThroughTheirOwnSendersFloodButCannotBeOne() {
    Simulation world = Simulation.throughUsher(2);
    String lease = "/apis/coordination.k8s.io/v1/namespaces/shop/leases/leader";
    Work write = new Work(4 * MS, 500, true, 0, 0);
    world.closedLoop(500, i -> Call.of(user("operator"), "op", "PATCH", CONFIG_MAPS + "/a", write));
    Results renewals =
        world.onSchedule(1, i -> Call.of(user("operator"), "op", "PUT", lease, write));
    Results leaseFlood =
        world.closedLoop(500, i -> Call.of(user("mallory"), "m", "PUT", lease, write));
    Results quiet = world.quietUser();
    world.measure(10, 10, renewals, leaseFlood, quiet);

    assertThat(renewals.millis(1)).isLessThan(200);
    assertThat(leaseFlood.millis(0.5)).isGreaterThan(1_000);
    assertThat(quiet.millis(0.99)).isLessThan(200);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void threeThousandNodesReconnectWhileTheirHeartbeatsStayPrompt(int cores) {
    Simulation world = Simulation.throughUsher(cores);
    int nodes = 3_000;
    Work renewal = new Work(MS, 500, true, 0, 0);
    Results heartbeats =
        world.onSchedule(
            nodes / 10.0,
            i ->
                Call.of(
                    node(i % nodes),
                    "kubelet",
                    "PUT",
                    "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n" + i % nodes,
                    renewal));
    Results reconnects = world.results();
    int[] open = {0};
    for (int n = 0; n < nodes; n++) {
      for (int first = 0; first < AT_ONCE; first++) {
        reconnect(world, reconnects, n, first, () -> open[0]++);
      }
    }
    for (int second = 0; second < 240 && open[0] < nodes * WATCHES_EACH; second++) {
      world.run(1);
    }

    assertThat(open[0]).isEqualTo(nodes * WATCHES_EACH);
    assertThat(heartbeats.refused).isZero();
    assertThat(heartbeats.millis(1)).isLessThan(10_000);
  }

  /** A node lists and then watches its pods, and each of its Secrets, several at a time. */
  private static void reconnect(
      Simulation world, Results results, int node, int index, Runnable opened) {
    if (index >= WATCHES_EACH) {
      return;
    }
    String target =
        index == 0
            ? "/api/v1/pods?fieldSelector=spec.nodeName%3Dn" + node
            : "/api/v1/namespaces/ns"
                + index
                + "/secrets?fieldSelector=metadata.name%3Ds"
                + node % 50;
    Work cached = new Work(MS / 4, 2_000, false, 0, 0);
    Call list =
        Call.of(
            node(node),
            "kubelet",
            "GET",
            target + "&resourceVersion=0",
            index == 0 ? Work.list(5, 200_000) : cached);
    Call watch =
        Call.of(node(node), "kubelet", "GET", target + "&watch=1&resourceVersion=9", cached)
            .keptOpen();
    Runnable next =
        () -> {
          opened.run();
          reconnect(world, results, node, index + AT_ONCE, opened);
        };
    world.sendUntilServed(results, list, () -> world.sendUntilServed(results, watch, next));
  }

  private static User node(int index) {
    return user("system:node:n" + index, "system:nodes");
  }
}
