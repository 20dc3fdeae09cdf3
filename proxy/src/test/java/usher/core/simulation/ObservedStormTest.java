package usher.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.simulation.Simulation.CONFIG_MAPS;
import static usher.testing.Requests.user;

import java.util.Map;
import org.junit.jupiter.api.Test;
import usher.core.admission.ShadowTotals;
import usher.core.simulation.ModelServer.Work;
import usher.core.simulation.Simulation.Call;
import usher.core.simulation.Simulation.Results;

class ObservedStormTest {
  @Test
  void observingBlamesOnlyTheFloodAndEnforcingThenEndsIt() {
    Simulation world = Simulation.throughUsher(2);
    world.usher.setObserving(true);
    Results quiet = world.quietUser();
    world.run(2);
    var agent = user("system:serviceaccount:a:b", "system:serviceaccounts");
    Call list = Call.of(agent, "flood", "GET", CONFIG_MAPS, Work.list(180, 5_000_000));
    Results flood = world.closedLoop(64, i -> list);
    world.run(40);

    Map<String, ShadowTotals> observed = world.usher.takeShadowTotals();
    double observedP99 = quiet.millis(0.99);
    assertThat(flood.refused).isZero();
    assertThat(observed).containsOnlyKeys("workload-low");
    assertThat(observed.get("workload-low").longestWaitNanos()).isGreaterThan(1_000_000_000L);
    assertThat(world.usher.capacity().orElseThrow().outsideLoad()).isFalse();

    world.usher.setObserving(false);
    world.measure(10, 10, quiet, flood);
    assertThat(quiet.millis(0.99)).isLessThan(observedP99 / 10);
    assertThat(quiet.refused).isZero();
    // The server can send 11 of these lists a second.
    assertThat(flood.served()).isGreaterThan(70);
  }
}
