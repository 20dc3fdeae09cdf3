package usher.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.simulation.ModelServer.MS;
import static usher.core.simulation.Simulation.CONFIG_MAPS;
import static usher.testing.Requests.user;

import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import usher.core.simulation.ModelServer.Work;
import usher.core.simulation.Simulation.Call;
import usher.core.simulation.Simulation.Results;

/** Random servers and traffic: under capacity nobody waits, and over it only the flood does. */
class NeverWorseTest {
  private static final int SEEDS = 100;

  private record World(
      int seed,
      int cores,
      boolean coresKnown,
      long roundTrip,
      long jitter,
      long webhook,
      long listMillis) {
    static World of(int seed) {
      Random random = new Random(new Random(seed).nextLong());
      long roundTrip = random.nextBoolean() ? MS / 2 : (5 + random.nextInt(96)) * MS;
      return new World(
          seed,
          2 << random.nextInt(7),
          random.nextInt(4) > 0,
          roundTrip,
          (long) (roundTrip * random.nextDouble(0.25)),
          (100 + random.nextInt(900)) * MS,
          50 + random.nextInt(250));
    }

    Simulation start(boolean direct) {
      Simulation world = new Simulation(cores, direct, seed);
      world.server.roundTrip = roundTrip;
      world.server.jitter = jitter;
      world.server.spread = 0.2;
      world.usher.beginCapacity("", coresKnown ? cores : 0, 0);
      world.run(2);
      return world;
    }

    Work list() {
      return Work.list(listMillis, 1_000_000);
    }

    /** Lists a second that would keep every core busy. */
    double capacity() {
      return cores * 1000.0 / listMillis;
    }
  }

  static Stream<World> worlds() {
    return IntStream.range(0, SEEDS).mapToObj(World::of);
  }

  @ParameterizedTest
  @MethodSource("worlds")
  void underCapacityNobodyWaitsNoticeably(World given) {
    Map<String, Results> direct = ordinaryTraffic(given, true);

    ordinaryTraffic(given, false)
        .forEach(
            (kind, results) -> {
              assertThat(results.refused).as(kind).isZero();
              // Lists that have never been seen take a few round trips to prove small.
              double slack = kind.equals("first lists") ? 300 + 4.0 * given.roundTrip / MS : 20;
              assertThat(results.millis(0.9))
                  .as("%s in %s", kind, given)
                  .isLessThan(1.5 * direct.get(kind).millis(0.9) + slack);
            });
  }

  @ParameterizedTest
  @MethodSource("worlds")
  void overCapacityOnlyTheFloodWaitsAndTheServerStaysBusy(World given) {
    Simulation world = given.start(false);
    Results quiet = world.quietUser();
    Results fleet =
        world.closedLoop(
            20 * given.cores,
            i ->
                Call.of(
                    user("agent-" + i),
                    "kubectl",
                    "GET",
                    CONFIG_MAPS + "?labelSelector=node%3D" + i,
                    given.list()));
    Results newcomer =
        world.onSchedule(5, i -> Call.of(user("bob"), "kubectl", "GET", unseen(i), Work.SMALL));
    // Far more than one agent gets, and less than the fleet.
    Results outsider =
        world.onSchedule(
            0.15 * given.capacity(),
            i -> Call.of(user("alice"), "kubectl", "GET", "/api/v1/secrets", given.list()));
    Results hooked = world.onSchedule(20, i -> write(given));

    world.measure(given.coresKnown ? 3 : 8, 4, quiet, fleet, newcomer, outsider, hooked);

    double prompt = 100 + 2.0 * given.roundTrip / MS;
    assertThat(quiet.millis(0.99)).as("quiet").isLessThan(prompt);
    assertThat(newcomer.millis(0.9)).as("newcomer").isLessThan(prompt);
    assertThat(hooked.millis(0.9)).as("webhook").isLessThan(prompt + (double) given.webhook / MS);
    assertThat(outsider.millis(0.9)).as("outsider").isLessThan(prompt + 4 * given.listMillis);
    assertThat(quiet.refused + newcomer.refused + outsider.refused + hooked.refused).isZero();
    assertThat((fleet.served() + outsider.served()) / 4.0)
        .as("lists a second")
        .isGreaterThan(0.65 * given.capacity());
  }

  private static Map<String, Results> ordinaryTraffic(World given, boolean direct) {
    Simulation world = given.start(direct);
    Results lists =
        world.onSchedule(
            0.4 * given.capacity(),
            i -> Call.of(user("u" + i % 7), "x", "GET", CONFIG_MAPS, given.list()));
    // Without its cores, usher has to find the server's size first.
    world.measure(given.coresKnown ? 0 : 5, 0, lists);
    Work aggregated = new Work(MS, 5_000, false, given.webhook, 0);
    Map<String, Results> traffic =
        Map.of(
            "lists", lists,
            "gets",
                world.onSchedule(
                    200, i -> Call.of(user("alice"), "x", "GET", CONFIG_MAPS + "/a", Work.SMALL)),
            "webhook", world.onSchedule(100, i -> write(given)),
            "aggregated",
                world.onSchedule(
                    30,
                    i ->
                        Call.of(
                            user("hpa"),
                            "x",
                            "GET",
                            "/apis/metrics.k8s.io/v1beta1/pods",
                            aggregated)),
            "first lists", world.results());
    world.run(1);
    for (int i = 0; i < 300; i++) {
      Call first =
          Call.of(
              user("c" + i % (1 + given.seed * 3)),
              "x",
              "GET",
              unseen(i) + (given.seed % 2 == 0 ? "" : "?watch=1"),
              Work.SMALL);
      world.sendUntilServed(traffic.get("first lists"), first.keptOpen(), () -> {});
    }
    world.run(4);
    return traffic;
  }

  private static Call write(World given) {
    return Call.of(
        user("carol"),
        "x",
        "POST",
        "/apis/a.io/v1/things",
        new Work(MS, 500, true, given.webhook, 0));
  }

  private static String unseen(int number) {
    return "/api/v1/namespaces/team-" + number + "/configmaps";
  }
}
