package usher.core.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.simulation.Simulation.CONFIG_MAPS;
import static usher.testing.Requests.parse;
import static usher.testing.Requests.user;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.admission.Admission;
import usher.core.queuing.adaptive.LaneName;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.simulation.ModelServer.Work;
import usher.core.simulation.Simulation.Call;
import usher.core.simulation.Simulation.Results;
import usher.testing.Requests;
import usher.testing.Requests.Attempt;

/** What one odd client does is not taken out on others, and gets it nothing cheaply. */
class NeighboursTest {
  private static final Work BIG = Work.list(180, 5_000_000);

  private final Simulation world = Simulation.throughUsher(8);

  @Test
  void aDeclaredLengthThatNeverComesHoldsNothingForLong() {
    Requests.admit(world.usher, arrival("POST", CONFIG_MAPS, 1_000_000_000_000L))
        .permit()
        .abandon();
    world.run(0.1);

    assertThat(world.usher.levels()).allMatch(level -> level.seatsInUse() == 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneClientsRefusalsDoNotStallItsLevel(boolean statusBody) {
    Results quiet = world.quietUser();
    String lease = "/apis/coordination.k8s.io/v1/namespaces/a/leases/l";
    Results renewals =
        world.onSchedule(0.5, i -> Call.of(user("operator"), "op", "PUT", lease, Work.SMALL));
    Results lists =
        world.closedLoop(8, i -> Call.of(user("mallory"), "agent", "GET", CONFIG_MAPS, BIG));
    for (int i = 0; i < 300; i++) {
      Requests.admit(
          world.usher,
          arrival("POST", "/api/v1/namespaces/n/events", 300),
          decision -> {
            if (decision instanceof Admission.Admitted admitted) {
              admitted.permit().responded("", 429, statusBody);
              admitted.permit().complete(0);
            }
          });
      world.run(0.1);
    }

    assertThat(quiet.millis(0.99)).isLessThan(100);
    assertThat(renewals.millis(1)).isLessThan(100);
    assertThat(lists.served()).isGreaterThan((int) (0.7 * 8 * 30 / 0.18));
  }

  @Test
  void aLevelDoesNotPayInTheNextStormForAListThatOnceHung() {
    Attempt first = get(pod(0), "/api/v1/pods");
    Attempt hung = get(user("bob"), "/apis/metrics.k8s.io/v1beta1/pods");
    first.answer(1_000);
    world.run(60);
    hung.permit().abandon();
    world.closedLoop(64, i -> Call.of(pod(i), "agent", "GET", CONFIG_MAPS, BIG));
    Results alice =
        world.onSchedule(
            1,
            i ->
                Call.of(
                    user("alice"), "kubectl", "GET", "/api/v1/secrets", Work.list(30, 1_000_000)));
    world.run(30);

    assertThat(alice.refused).isZero();
    assertThat(alice.millis(1)).isLessThan(3_000);
  }

  @Test
  void aStalledPodDoesNotBarItsSiblingsButAStalledFleetIsBounded() {
    get(pod(0), CONFIG_MAPS).answer(50_000_000);
    int held = 0;
    for (int i = 0; i < 10; i++) {
      held += stalls(pod(0)) ? 1 : 0;
    }
    assertThat(held).isEqualTo(3);
    assertThat(stalls(pod(1))).isTrue();

    for (int i = 2; i < 200; i++) {
      held += stalls(pod(i)) ? 1 : 0;
    }
    assertThat(held).isEqualTo(10);
    assertThat(get(user("alice"), CONFIG_MAPS).admitted()).isTrue();
  }

  @Test
  void aWatchThatCatchesUpIsNoLongerHeldAgainstItsOwner() {
    get(pod(0), CONFIG_MAPS).answer(150_000_000);
    Attempt watch = get(pod(0), CONFIG_MAPS + "?watch=1").begin(65_000);
    watch.permit().readerPaused(true);
    world.run(6);
    assertThat(get(pod(0), "/api/v1/secrets").admitted()).isFalse();

    watch.permit().readerPaused(false);
    assertThat(get(pod(0), "/api/v1/secrets").admitted()).isTrue();
  }

  @Test
  void aScanForOneNameIsCostlyWhateverTheName() {
    String byName = "/api/v1/pods?fieldSelector=metadata.name%3D";
    Attempt scan = get(pod(0), byName + "a");
    world.run(0.5);
    scan.answer(200);

    assertThat(lane(byName + "b")).isEqualTo("costly");
    assertThat(lane("/api/v1/nodes?fieldSelector=metadata.name%3Db")).isEqualTo("cheap");
  }

  @Test
  void aFarServersWatchIsNotTakenForDoneWhileItWaitsForItsWindow() {
    Attempt watch = get(pod(0), CONFIG_MAPS + "?watch=1");
    world.run(0.1);
    watch.begin(0);
    for (int window = 0; window < 20; window++) {
      watch.permit().received(250_000);
      world.run(0.1);
    }
    watch.permit().initialEventsEnded();

    assertThat(
            world
                .usher
                .explain(parse("GET", CONFIG_MAPS + "?watch=1"), pod(0), "")
                .estimate()
                .bytes())
        .isEqualTo(5_000_000);
  }

  private boolean stalls(User user) {
    Attempt list = get(user, CONFIG_MAPS);
    if (list.admitted()) {
      list.begin(65_000).permit().readerPaused(true);
    }
    world.run(0.06);
    return list.admitted();
  }

  private Attempt get(User user, String target) {
    return Requests.admit(world.usher, world.clock, user, "GET", target);
  }

  private String lane(String target) {
    RequestInfo request = parse("GET", target);
    return LaneName.of(request, world.usher.explain(request, user("alice"), "").estimate()).label();
  }

  private Arrival arrival(String method, String target, long bodyBytes) {
    return new Arrival(
        parse(method, target), user("bob"), "bob", "curl", "", bodyBytes, "", world.clock.nanos());
  }

  private static User pod(int number) {
    return new User(
        "system:serviceaccount:a:agent",
        "pod" + number,
        List.of("system:serviceaccounts"),
        Map.of());
  }
}
