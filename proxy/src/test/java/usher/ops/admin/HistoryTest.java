package usher.ops.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import usher.core.admission.FlowControl;
import usher.core.policy.Policy;
import usher.core.request.Arrival;
import usher.core.time.FakeClock;
import usher.ops.admin.History.Point;
import usher.ops.flows.Flows;
import usher.testing.Requests;

class HistoryTest {
  @Test
  void keepsAPointForEachOfTheLastSeconds() {
    FakeClock clock = new FakeClock();
    FlowControl control = FlowControl.fixed(Requests.setup(clock, Policy.builtIn()), 600);
    Flows flows = new Flows(clock);
    History history = new History(clock, control, flows);
    clock.advance(Duration.ofSeconds(400));
    Arrival arrival =
        new Arrival(
            Requests.parse("GET", "/version"),
            Requests.user("alice"),
            "",
            "",
            "",
            0,
            "",
            clock.nanos());
    Requests.reported(control, arrival, Requests.reporter(flows, clock)).answer(1);
    Requests.reported(control, arrival, Requests.reporter(flows, clock));
    clock.advance(Duration.ofSeconds(2));

    assertThat(history.points())
        .hasSize(300)
        .extracting(Point::uptimeSeconds, Point::requestsPerSecond, Point::executingSeats)
        .endsWith(tuple(400.0, 0.0, 0), tuple(401.0, 2.0, 1), tuple(402.0, 0.0, 1));
  }
}
