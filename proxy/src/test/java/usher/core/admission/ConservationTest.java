package usher.core.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.testing.Requests.user;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.core.request.User;
import usher.core.time.FakeClock;
import usher.core.watch.WatchLimits;
import usher.ops.metrics.Metrics;
import usher.testing.Requests;
import usher.testing.Requests.Attempt;

/**
 * Whatever happens in whatever order, each request is decided once and all that it took comes back.
 */
class ConservationTest {
  private static final int WATCHES_IN_ALL = 60;
  private static final List<User> USERS =
      List.of(
          user("a"),
          user("b"),
          user("root", "system:masters"),
          user("n", "system:nodes"),
          User.of("groupless"));
  private static final List<String> REQUESTS =
      List.of(
          "GET /api/v1/pods",
          "GET /api/v1/pods?timeout=1s&labelSelector=a",
          "GET /api/v1/pods?watch",
          "GET /api/v1/pods?watch&resourceVersion=4",
          "GET /api/v1/watch/namespaces/a/pods/b",
          "GET /api/v1/namespaces/a/pods/b",
          "PUT /api/v1/namespaces/a/pods/b",
          "DELETE /api/v1/namespaces/a/pods",
          "PUT /apis/coordination.k8s.io/v1/namespaces/a/leases/b");

  @Property(tries = 200, seed = "20", shrinking = ShrinkingMode.OFF)
  void seatsWatchesAndTimersReturnToZero(@ForAll long seed, @ForAll boolean auto) {
    Random random = new Random(seed);
    FakeClock clock = new FakeClock();
    Metrics metrics = new Metrics();
    var setup =
        new FlowControl.Setup(
            clock,
            Policy.builtIn(),
            new WatchLimits(WATCHES_IN_ALL, WATCHES_IN_ALL),
            metrics.requests());
    FlowControl control =
        auto
            ? Requests.adaptive(setup, (target, answer) -> answer.accept(0), random)
            : FlowControl.fixed(setup, 5 + random.nextInt(80));
    clock.advance(Duration.ofMillis(1));
    int standingTimers = clock.pendingTimers();
    List<Attempt> attempts = new ArrayList<>();
    Set<Attempt> watches = new HashSet<>();
    Set<Attempt> ended = new HashSet<>();
    Set<Attempt> cancelled = new HashSet<>();

    for (int step = 0; step < 600; step++) {
      int choice = random.nextInt(100);
      if (choice < 40 || attempts.isEmpty()) {
        String[] request = pick(REQUESTS, random).split(" ", 2);
        attempts.add(Requests.admit(control, clock, pick(USERS, random), request[0], request[1]));
        if (request[1].contains("watch")) {
          watches.add(attempts.get(attempts.size() - 1));
        }
      } else if (choice < 48) {
        clock.advance(Duration.ofMillis(random.nextInt(choice == 40 ? 4_000 : 60)));
      } else if (choice == 48) {
        control.setPolicy(randomPolicy(random));
      } else {
        Attempt attempt =
            pick(attempts.subList(Math.max(0, attempts.size() - 60), attempts.size()), random);
        if (attempt.waits() && choice < 60) {
          attempt.cancel();
          cancelled.add(attempt);
        } else if (attempt.admitted() && act(attempt, random)) {
          ended.add(attempt);
        }
      }
      long open =
          watches.stream().filter(watch -> watch.admitted() && !ended.contains(watch)).count();
      assertThat(control.watches().counts().values().stream().mapToLong(n -> n).sum())
          .isEqualTo(open);
    }

    clock.advance(Duration.ofSeconds(15));
    attempts.stream().filter(Attempt::admitted).forEach(attempt -> attempt.permit().abandon());
    clock.advance(Duration.ofSeconds(30));

    assertThat(attempts)
        .allSatisfy(
            attempt ->
                assertThat(attempt.decisions()).hasSize(cancelled.contains(attempt) ? 0 : 1));
    assertThat(control.levels()).allMatch(level -> level.seatsInUse() == 0 && level.waiting() == 0);
    assertThat(control.watches().counts()).isEmpty();
    assertThat(control.watches().acceptedByResource()).isEmpty();
    assertThat(clock.pendingTimers()).isEqualTo(standingTimers);
    assertThat(metrics.scrape().lines().filter(line -> line.startsWith("usher_current_")))
        .isNotEmpty()
        .allMatch(line -> line.endsWith(" 0.0"));
    for (int i = 0; i < WATCHES_IN_ALL; i++) {
      assertThat(
              Requests.admit(
                      control, clock, USERS.get(2), "GET", "/api/v1/nodes?watch&resourceVersion=5")
                  .admitted())
          .isTrue();
    }
  }

  /** Tells a permit anything, in any order, also after its end. Returns whether that ends it. */
  private static boolean act(Attempt attempt, Random random) {
    Permit permit = attempt.permit();
    int choice = random.nextInt(8);
    switch (choice) {
      case 0, 1 ->
          permit.responded(
              "", pick(List.of(200, 200, 200, 403, 429), random), random.nextBoolean());
      case 2 -> permit.received(1 << random.nextInt(24));
      case 3 -> permit.initialEventsEnded();
      case 4 -> permit.readerPaused(random.nextBoolean());
      case 5 -> attempt.cancel();
      case 6 -> permit.complete(0);
      default -> permit.abandon();
    }
    return choice >= 6;
  }

  private static Policy randomPolicy(Random random) {
    List<PriorityLevel> levels = new ArrayList<>();
    for (String name : List.of("global-default", "system")) {
      var queuing =
          random.nextInt(4) == 0
              ? null
              : new PriorityLevel.Queuing(2 + random.nextInt(8), 2, 1 + random.nextInt(8));
      if (random.nextInt(4) > 0) {
        levels.add(
            new PriorityLevel(
                name,
                false,
                random.nextInt(30),
                random.nextInt(101),
                random.nextBoolean() ? null : 10,
                queuing));
      }
    }
    return new Policy(Policy.builtIn().schemas(), levels);
  }

  private static <T> T pick(List<T> values, Random random) {
    return values.get(random.nextInt(values.size()));
  }
}
