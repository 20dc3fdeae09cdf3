package usher.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.simulation.ModelServer.MS;
import static usher.core.simulation.Simulation.CONFIG_MAPS;
import static usher.testing.Requests.user;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.simulation.ModelServer.Work;
import usher.core.simulation.Simulation.Call;
import usher.core.simulation.Simulation.Results;

/** A small server runs a second list only when that gets more done. */
class SecondListTest {
  /** Alone it keeps a core busy for four fifths of its time, so a second could add a quarter. */
  private static final Work LIST = new Work(80 * MS, 2_000_000, true, 20 * MS, 0);

  private static Results flood(Simulation world) {
    return world.closedLoop(32, i -> Call.of(user("mallory"), "flood", "GET", CONFIG_MAPS, LIST));
  }

  private static double partOfTimeWithTwo(Simulation world, int seconds) {
    int looks = 10 * seconds;
    int withTwo = 0;
    for (int look = 0; look < looks; look++) {
      world.run(0.1);
      withTwo += world.server.bytesInFlight >= 2 * LIST.bytes() ? 1 : 0;
    }
    return (double) withTwo / looks;
  }

  @Test
  void oneThatAddsLittleIsSeldomTried() {
    Simulation world = Simulation.throughUsher(1);
    world.quietUser();
    Results flood = flood(world);
    world.measure(12, 0, flood);

    assertThat(partOfTimeWithTwo(world, 20)).isZero();
    assertThat(partOfTimeWithTwo(world, 100)).isStrictlyBetween(0.0, 0.04);
    assertThat(flood.served()).isGreaterThan((int) (0.75 * 120 / 0.08));
  }

  /** Each idle time before the flood gives its lists other luck. */
  @ParameterizedTest
  @ValueSource(doubles = {1, 2, 3, 4, 5, 6, 7, 8})
  void aColdServersSlowFirstListsDoNotKeepTheSecondIn(double idleSeconds) {
    Simulation world = Simulation.throughUsher(1);
    world.server.spread = 0.2;
    world.quietUser();
    world.run(idleSeconds);
    flood(world);
    for (int tenth = 0; tenth < 120; tenth++) {
      // Most of the slowness goes within two seconds, and the rest fades.
      world.server.slowdown = 1 + 4 * Math.exp(-tenth / 8.0) + 0.8 * Math.exp(-tenth / 60.0);
      world.run(0.1);
    }

    assertThat(partOfTimeWithTwo(world, 10)).isZero();
  }

  @Test
  void oneThatHasACoreOfItsOwnRuns() {
    Simulation world = Simulation.throughUsher(2);
    world.quietUser();
    flood(world);
    world.run(8);

    assertThat(partOfTimeWithTwo(world, 60)).isGreaterThan(0.85);
  }

  @Test
  void aServerThatGainsACoreDoesNotWaitForTheNextTry() {
    Simulation world = Simulation.throughUsher(1);
    world.quietUser();
    flood(world);
    world.run(10);
    assertThat(partOfTimeWithTwo(world, 2)).isZero();

    world.server.cores.workers = 2;
    world.run(5);
    assertThat(partOfTimeWithTwo(world, 10)).isGreaterThan(0.7);
  }

  @Test
  void aLargeServerWhoseListsTurnSlowAsTheyBeginIsSoonFilled() {
    Simulation world = Simulation.throughUsher(16);
    world.quietUser();
    Results few = world.closedLoop(2, i -> Call.of(user("bob"), "x", "GET", CONFIG_MAPS, LIST));
    world.run(5);
    world.server.slowdown = 3;
    world.run(2);
    few.stopped = true;
    Results flood = flood(world);
    world.measure(10, 10, flood);

    assertThat(flood.served()).isGreaterThan((int) (0.7 * 16 * 10 / 0.24));
  }
}
