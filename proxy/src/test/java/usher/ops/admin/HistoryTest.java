package usher.ops.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import usher.core.admission.FlowControl;
import usher.core.policy.Policy;
import usher.core.time.FakeClock;
import usher.ops.admin.History.Point;
import usher.ops.flows.Flows;
import usher.testing.Requests;

class HistoryTest {
  @Test
  void keepsAPointForEachOfTheLastSeconds() {
    FakeClock clock = new FakeClock();
    FlowControl control = FlowControl.fixed(Requests.setup(clock, Policy.builtIn()), 600);
    Flows flows = new Flows(control, clock);
    History history = new History(clock, control, flows);
    clock.advance(Duration.ofSeconds(400));
    Requests.admit(flows, clock, Requests.user("alice"), "GET", "/version").answer(1);
    Requests.admit(flows, clock, Requests.user("alice"), "GET", "/version");
    clock.advance(Duration.ofSeconds(2));

    assertThat(history.points())
        .hasSize(300)
        .extracting(Point::uptimeSeconds, Point::requestsPerSecond, Point::executingSeats)
        .endsWith(tuple(400.0, 0.0, 0), tuple(401.0, 2.0, 1), tuple(402.0, 0.0, 1));
  }
}
