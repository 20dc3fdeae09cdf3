package usher.core.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.LevelStatus;
import usher.core.request.Reason;
import usher.core.time.FakeClock;
import usher.testing.Requests;
import usher.testing.Requests.Attempt;

class ObserveModeTest {
  private static final String POD = "/api/v1/namespaces/a/pods/b";

  private final FakeClock clock = new FakeClock();

  /** One seat, and a queue of two. */
  private final FlowControl usher =
      FlowControl.fixed(
          Requests.setup(
              clock,
              new Policy(
                  List.of(),
                  List.of(
                      new PriorityLevel(
                          "catch-all", false, 5, 0, null, new PriorityLevel.Queuing(1, 1, 2))))),
          1);

  @Test
  void letsEverythingInAndTellsWhatWouldHaveHappened() {
    usher.setObserving(true);
    List<Attempt> attempts = List.of(get(), get(), get(), get());
    assertThat(attempts).allMatch(Attempt::admitted);
    assertThat(shadow(attempts.get(0))).isCompletedWithValue(new ShadowResult(0, null));
    assertThat(shadow(attempts.get(3)).join().refusal().reason()).isEqualTo(Reason.QUEUE_FULL);

    clock.advance(Duration.ofSeconds(2));
    attempts.forEach(attempt -> attempt.answer(10));
    assertThat(shadow(attempts.get(2))).isNotDone();
    clock.advance(Duration.ofSeconds(4));

    assertThat(shadow(attempts.get(1)).join().waitedNanos()).isEqualTo(2_000_000_000L);
    assertThat(shadow(attempts.get(2)).join().waitedNanos()).isEqualTo(4_000_000_000L);
    assertIdle();
  }

  @Test
  void aShadowTurnTimesOutWhileItsRequestRuns() {
    usher.setObserving(true);
    Attempt first = get();
    Attempt second = get();
    clock.advance(Duration.ofSeconds(15));

    assertThat(shadow(second).join().refusal().reason()).isEqualTo(Reason.TIME_OUT);
    assertThat(second.decisions()).hasSize(1);
    first.answer(10);
    second.answer(10);
    assertIdle();
  }

  @Test
  void beginningToObserveLetsTheQueuedIn() {
    Attempt running = get();
    Attempt queued = get();
    assertThat(queued.waits()).isTrue();

    usher.setObserving(true);

    assertThat(queued.admitted()).isTrue();
    running.answer(10);
    queued.answer(10);
    assertIdle();
  }

  @Test
  void nobodyWaitsBehindServedRequestsOnceEnforcingBegins() {
    usher.setObserving(true);
    List<Attempt> served = List.of(get(), get(), get());
    clock.advance(Duration.ofSeconds(5));
    served.forEach(attempt -> attempt.answer(10));

    usher.setObserving(false);

    assertIdle();
    assertThat(shadow(served.get(2))).isDone();
    assertThat(get().admitted()).isTrue();
    assertThat(get().waits()).isTrue();
  }

  private Attempt get() {
    return Requests.admit(usher, clock, Requests.user("alice"), "GET", POD);
  }

  private static CompletableFuture<ShadowResult> shadow(Attempt attempt) {
    return ((Admission.Admitted) attempt.decisions().get(0)).shadow().toCompletableFuture();
  }

  private void assertIdle() {
    assertThat(usher.levels()).extracting(LevelStatus::seatsInUse).containsOnly(0);
    assertThat(usher.levels()).extracting(LevelStatus::waiting).containsOnly(0);
  }
}
