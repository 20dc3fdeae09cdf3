package usher.core.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.testing.Requests.parse;
import static usher.testing.Requests.user;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Policy;
import usher.core.queuing.LevelStatus;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.User;
import usher.core.time.FakeClock;
import usher.core.watch.WatchLimits;
import usher.ops.metrics.Metrics;
import usher.testing.Requests;
import usher.testing.Requests.Attempt;

class FlowControlTest {
  private static final String PODS = "/api/v1/namespaces/a/pods";
  private static final User ALICE = user("alice");

  private final FakeClock clock = new FakeClock();
  private final Metrics metrics = new Metrics();
  private FlowControl control;

  /** The probes go unanswered, so capacity sees no delay. */
  private void start(boolean auto) {
    FlowControl.Setup setup =
        new FlowControl.Setup(
            clock, Policy.builtIn(), WatchLimits.forHeap(4L << 30), metrics.requests());
    control =
        auto
            ? Requests.adaptive(setup, (target, answer) -> answer.accept(0), new Random(1))
            : FlowControl.fixed(setup, 600);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRequestWaitsAQuarterOfItsDeadline(boolean auto) {
    start(auto);
    fill();
    Attempt waiting = send(ALICE, PODS + "?timeout=10s");
    run(2_499);
    assertThat(waiting.waits()).isTrue();

    run(1);
    assertThat(waiting.refusal().message()).contains("usher", "time-out", "global-default");
    assertThat(waiting.refusal().retryAfterSeconds()).isPositive();
  }

  @Test
  void aDecisionTellsTheSizeOfAResponseOnlyOnceItHasBeenMeasured() {
    start(true);
    Attempt first = send(ALICE, PODS);
    assertThat(first.decisions().get(0).estimate().measured()).isFalse();
    first.answer(3_000_000);

    assertThat(send(ALICE, PODS).decisions().get(0).estimate())
        .matches(WorkEstimate::measured)
        .matches(estimate -> estimate.bytes() == 3_000_000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientThatLeftIsNeverLetIn(boolean auto) {
    start(auto);
    List<Attempt> running = fill();
    Attempt gone = send(ALICE, PODS);
    gone.cancel();
    running.forEach(attempt -> attempt.answer(10));
    run(20_000);

    assertThat(gone.decisions()).isEmpty();
    assertThat(metrics.scrape()).containsPattern("reason=\"cancelled\",} [1-9]");
    assertThat(seatsInUse()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWatchGivesItsSeatsBackAtItsBookmarkOrWhenQuietOrAtLast(boolean auto) {
    start(auto);
    Attempt marked = send(ALICE, PODS + "?watch&labelSelector=a").begin(5_000_000);
    assertThat(seatsInUse()).isPositive();
    marked.permit().initialEventsEnded();
    assertThat(seatsInUse()).isZero();

    Attempt busy = send(ALICE, PODS + "?watch&labelSelector=b").begin(5_000_000);
    stream(busy, 500, 300);
    assertThat(seatsInUse()).isZero();

    Attempt endless = send(ALICE, PODS + "?watch&labelSelector=c").begin(0);
    stream(endless, 100_000, 4_990);
    assertThat(seatsInUse()).isPositive();
    stream(endless, 100_000, 10);
    assertThat(seatsInUse()).isZero();
    assertThat(control.explain(parse("PUT", PODS + "/b"), ALICE, "").interestedWatches())
        .isEqualTo(3);
  }

  @Test
  void aWatchWhoseEventsBeginLateIsNotTakenForEmpty() {
    start(true);
    Attempt watch = send(ALICE, PODS + "?watch").begin(0);
    run(300);
    watch.permit().received(5_000_000);
    run(1_000);

    assertThat(control.explain(parse("GET", PODS + "?watch"), ALICE, "").estimate().bytes())
        .isEqualTo(5_000_000);
  }

  @Test
  void aCompressedListIsEstimatedByItsTrueSize() {
    start(false);
    send(ALICE, PODS).begin(30_000).permit().complete(550_000);

    assertThat(control.explain(parse("GET", PODS), ALICE, "").estimate().initialSeats())
        .isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 40})
  void usersWhoLeaveListsUnreadShutOutNobodyWhoSharesTheirProgram(int users) {
    start(true);
    listWithKubectl("alice").answer(50_000_000);
    for (int i = 0; i < 12 * users; i++) {
      Attempt list = listWithKubectl("stalled-" + i % users);
      if (list.admitted()) {
        list.begin(1_000_000).permit().readerPaused(true);
        run(1_000);
      }
    }

    assertThat(listWithKubectl("alice").admitted()).isTrue();
    assertThat(listWithKubectl("stalled-0").refusal().reason()).isEqualTo(Reason.MEMORY);
  }

  private Attempt listWithKubectl(String name) {
    return Requests.admit(
        control,
        new Arrival(
            parse("GET", PODS), user(name), name, "kubectl/v1.34.3", "*/*", 0, "", clock.nanos()));
  }

  @Test
  void unreadListsHoldNoSeatsAndOnlyTheirOwnerIsHeldToAccount() {
    start(true);
    User mallory = user("mallory");
    send(mallory, PODS).answer(20_000_000);
    Attempt last = null;
    for (int i = 0; i < 7; i++) {
      last = send(mallory, PODS).begin(1_000_000);
      last.permit().readerPaused(true);
      run(50);
    }

    assertThat(seatsInUse()).isZero();
    assertThat(send(mallory, PODS).refusal().reason()).isEqualTo(Reason.MEMORY);
    Attempt another = send(ALICE, PODS);
    assertThat(another.admitted()).isTrue();
    another.answer(20_000_000);
    last.permit().abandon();
    assertThat(send(mallory, PODS).admitted()).isTrue();
  }

  @Test
  void listsInFlightAreBoundedByTheirBytesButOneAlwaysRuns() {
    start(true);
    send(ALICE, PODS).answer(900_000_000);

    assertThat(send(ALICE, PODS).admitted()).isTrue();
    assertThat(send(ALICE, PODS).waits()).isTrue();
  }

  @Test
  void aListThatWasNeverSentFreesItsSeatsAtOnce() {
    start(true);
    send(ALICE, PODS).answer(5_000_000);
    send(ALICE, PODS).permit().returnUnused();
    assertThat(seatsInUse()).isZero();
  }

  @Test
  void hangingUpOnAListDoesNotFreeItsSeatsAtOnce() {
    start(true);
    send(ALICE, PODS).answer(5_000_000);
    send(ALICE, PODS).permit().abandon();
    run(99);
    assertThat(seatsInUse()).isPositive();
    run(1);
    assertThat(seatsInUse()).isZero();
  }

  @Test
  void theWatchThatFollowsAListGoesAheadOnce() {
    start(true);
    send(ALICE, PODS).answer(100);
    Stream.generate(() -> send(ALICE, PODS + "/b")).limit(700).forEach(attempt -> {});

    assertThat(send(ALICE, PODS + "?watch&resourceVersion=5").admitted()).isTrue();
    assertThat(send(ALICE, PODS + "?watch&resourceVersion=5").waits()).isTrue();
  }

  @Test
  void clientsRefusedTogetherAreToldToReturnApart() {
    start(true);
    List<Attempt> refused =
        Stream.generate(() -> send(ALICE, PODS))
            .limit(1_000)
            .filter(a -> !a.waits() && !a.admitted())
            .toList();

    assertThat(refused).allMatch(attempt -> attempt.refusal().reason() == Reason.QUEUE_FULL);
    assertThat(refused.stream().map(attempt -> attempt.refusal().retryAfterSeconds()).distinct())
        .hasSizeGreaterThan(3);
  }

  @Test
  void aDaemonSetsWatchesFitAndARunawayPodDoesNotStarveItsSiblings() {
    start(true);
    String watch = PODS + "?watch&resourceVersion=5";
    for (int i = 0; i < WatchLimits.DEFAULT_PER_CREDENTIAL; i++) {
      send(pod("runaway"), watch).begin(0);
    }
    assertThat(send(pod("runaway"), watch).refusal().reason()).isEqualTo(Reason.WATCH_LIMIT);

    for (int i = 0; i < 3_000 * 15; i++) {
      send(pod("sibling" + i / 15), watch).begin(0);
    }
    assertThat(control.watches().counts().values())
        .containsExactly(WatchLimits.DEFAULT_PER_CREDENTIAL + 45_000);
  }

  private static User pod(String uid) {
    return new User(
        "system:serviceaccount:a:agent", uid, List.of("system:serviceaccounts"), Map.of());
  }

  /** Takes every seat that an unmeasured list could have. */
  private List<Attempt> fill() {
    return Stream.generate(() -> send(user("bob"), PODS))
        .peek(Attempt::cancel)
        .limit(100)
        .filter(Attempt::admitted)
        .toList();
  }

  private void stream(Attempt watch, int bytesEvery10Millis, int millis) {
    for (int elapsed = 0; elapsed < millis; elapsed += 10) {
      watch.permit().received(bytesEvery10Millis);
      run(10);
    }
  }

  private Attempt send(User user, String target) {
    return Requests.admit(control, clock, user, "GET", target);
  }

  private int seatsInUse() {
    return control.levels().stream().mapToInt(LevelStatus::seatsInUse).sum();
  }

  private void run(long millis) {
    clock.advance(Duration.ofMillis(millis));
  }
}
