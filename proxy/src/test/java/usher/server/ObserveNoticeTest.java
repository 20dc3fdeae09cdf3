package usher.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import usher.core.admission.FlowControl;
import usher.core.policy.Policy;
import usher.core.time.FakeClock;
import usher.testing.Logs;
import usher.testing.Requests;

class ObserveNoticeTest {
  private final FakeClock clock = new FakeClock();

  /** One seat, and no queue. */
  private final FlowControl usher =
      FlowControl.fixed(Requests.setup(clock, new Policy(List.of(), List.of())), 1);

  @Test
  void sumsUpAtMostEveryTenSecondsAndOnlyWhenThereIsNews() {
    ObserveNotice notice = new ObserveNotice(usher, clock);
    usher.setObserving(true);
    try (Logs logs = new Logs()) {
      for (int second = 0; second <= 10; second++) {
        Requests.admit(usher, clock, Requests.user("alice"), "GET", "/version");
        notice.run();
        clock.advance(Duration.ofSeconds(1));
      }
      notice.run();
      clock.advance(Duration.ofSeconds(20));
      notice.run();

      assertThat(logs.with("Observing catch-all"))
          .satisfiesExactly(
              first ->
                  assertThat(first).endsWith("1 would have been refused (1 concurrency-limit)"),
              next -> assertThat(next).endsWith("9 would have been refused (9 concurrency-limit)"));
    }
  }
}
