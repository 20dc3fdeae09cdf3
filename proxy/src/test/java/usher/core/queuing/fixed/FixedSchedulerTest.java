package usher.core.queuing.fixed;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.core.policy.PriorityLevel.Queuing;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;
import usher.core.queuing.LevelStatus;
import usher.core.request.Reason;
import usher.core.time.FakeClock;

/** Drives the production queues with clients described as data. */
class FixedSchedulerTest {
  private static final Queuing FAIR = new Queuing(512, 1, 500);
  private static final Queuing FIFO = new Queuing(1, 1, 500);

  private final FakeClock clock = new FakeClock();
  private FixedScheduler scheduler;

  /**
   * Sends requests of one cost and duration; each that is served is followed by another if it
   * loops.
   */
  private final class Client {
    final Flow flow;
    final WorkEstimate cost;
    final long millis;
    final List<Reason> refusals = new ArrayList<>();
    boolean loops;
    int started;

    Client(String level, String name, WorkEstimate cost, long millis) {
      this.flow = new Flow("schema", name, level);
      this.cost = cost;
      this.millis = millis;
    }

    Client loop(int concurrency) {
      loops = true;
      return send(concurrency);
    }

    Client send(int count) {
      for (int i = 0; i < count; i++) {
        new Request(this).job.enqueue();
      }
      return this;
    }

    double seatSeconds() {
      return started * cost.width() * (millis / 1e3 + cost.additionalLatencyNanos() / 1e9);
    }
  }

  private final class Request implements Applicant {
    final Client client;
    final Job job;

    Request(Client client) {
      this.client = client;
      this.job = scheduler.job(null, client.flow, cap -> client.cost, this);
    }

    @Override
    public void queued(int queueLength) {}

    @Override
    public void started() {
      client.started++;
      clock.schedule(
          client.millis * 1_000_000,
          () -> {
            job.finish(null, job.estimate().additionalLatencyNanos());
            client.send(client.loops ? 1 : 0);
          });
    }

    @Override
    public void refused(Reason reason, int retryAfterSeconds) {
      client.refusals.add(reason);
    }

    @Override
    public void released() {}
  }

  @Test
  void dealsTheSameHandsAsTheServer() {

    assertThat(ShuffleSharding.hand(new Flow("global-default", "alice", ""), 128, 6))
        .containsExactly(55, 62, 126, 125, 105, 1);
    assertThat(
            ShuffleSharding.hand(
                new Flow("service-accounts", "system:serviceaccount:shop:builder", ""), 128, 6))
        .containsExactly(71, 93, 42, 121, 1, 24);
    assertThat(ShuffleSharding.hand(new Flow("kube-scheduler", "", ""), 64, 8))
        .containsExactly(62, 24, 42, 5, 20, 45, 30, 49);
  }

  @Test
  void flowsGetEqualSeatSecondsWhereFifoFavoursTheGreedy() {
    assertThat(greedyOverModest(FAIR)).isBetween(0.9, 1.1);
    assertThat(greedyOverModest(FIFO)).isGreaterThan(20);
  }

  private double greedyOverModest(Queuing queuing) {
    start(20, level("a", 1, 0, null, queuing));
    Client greedy = new Client("a", "greedy", new WorkEstimate(4, 0, 0), 50).loop(100);
    Client modest = new Client("a", "modest", WorkEstimate.ONE_SEAT, 10).loop(30);
    run(30_000);
    return greedy.seatSeconds() / modest.seatSeconds();
  }

  @Test
  void aFlowSavesUpNothingWhileIdle() {
    start(10, level("a", 1, 0, null, FAIR));
    Client early = new Client("a", "early", WorkEstimate.ONE_SEAT, 10).loop(50);
    run(20_000);
    early.started = 0;
    Client late = new Client("a", "late", WorkEstimate.ONE_SEAT, 10).loop(50);
    run(2_000);

    assertThat((double) late.started / early.started).isBetween(0.9, 1.1);
  }

  @Test
  void seatsGatherForAWideRequestAndNothingOvertakesIt() {
    start(10, level("a", 1, 0, null, FIFO));
    new Client("a", "x", new WorkEstimate(4, 0, 0), 100).send(1);
    Client wide = new Client("a", "x", new WorkEstimate(8, 0, 0), 100).send(1);
    Client narrow = new Client("a", "x", WorkEstimate.ONE_SEAT, 100).send(1);
    run(99);
    assertThat(wide.started + narrow.started).isZero();

    run(1);
    assertThat(wide.started + narrow.started).isEqualTo(2);
  }

  @Test
  void aWriteWiderThanTheLevelRunsAloneNarrowerAndLonger() {
    start(5, level("a", 1, 0, null, FIFO));
    new Client("a", "x", WorkEstimate.ONE_SEAT, 10).send(1);
    Client write = new Client("a", "x", new WorkEstimate(1, 10, 100_000_000), 10).send(1);
    Client next = new Client("a", "x", WorkEstimate.ONE_SEAT, 10).send(1);
    run(9);
    assertThat(write.started).isZero();
    run(210);
    assertThat(scheduler.status().get(0).seatsInUse()).isEqualTo(5);
    assertThat(next.started).isZero();

    run(1);
    assertThat(next.started).isOne();
  }

  @Test
  void eachKindOfLevelRefusesInItsOwnWay() {
    start(
        4,
        level("queues", 1, 0, 0, new Queuing(8, 2, 3)),
        level("rejects", 1, 0, 0, null),
        new PriorityLevel("exempt", true, 0, 0, null, null));

    assertThat(new Client("queues", "x", WorkEstimate.ONE_SEAT, 9).send(2 + 2 * 3 + 1).refusals)
        .containsExactly(Reason.QUEUE_FULL);
    assertThat(new Client("queues", "other", WorkEstimate.ONE_SEAT, 9).send(1).refusals).isEmpty();
    assertThat(new Client("rejects", "x", WorkEstimate.ONE_SEAT, 9).send(3).refusals)
        .containsExactly(Reason.CONCURRENCY_LIMIT);
    assertThat(new Client("exempt", "x", WorkEstimate.ONE_SEAT, 9).send(100).started)
        .isEqualTo(100);
  }

  @Test
  void anIdleStockServerSitsAtTheServersOwnLimits() {
    scheduler = new FixedScheduler(clock, 600, Policy.builtIn().levels());

    assertThat(limits())
        .containsEntry("workload-low", 56)
        .containsEntry("global-default", 56)
        .containsEntry("node-high", 170);
  }

  @Test
  void aBusyLevelBorrowsAndTheLenderGetsItsSeatsBackAtTheNextAdjustment() {
    start(100, level("borrower", 1, 0, null, FAIR), level("lender", 1, 80, null, FAIR));
    new Client("borrower", "x", WorkEstimate.ONE_SEAT, 100).loop(200);
    run(10_000);
    assertThat(limits()).isEqualTo(Map.of("borrower", 90, "lender", 10));

    new Client("lender", "x", WorkEstimate.ONE_SEAT, 100).loop(60);
    run(9_999);
    assertThat(limits()).containsEntry("lender", 10);
    run(1);
    assertThat(limits()).isEqualTo(Map.of("borrower", 50, "lender", 50));
  }

  @Test
  void borrowingStopsAtItsLimit() {
    start(100, level("borrower", 1, 0, 20, FAIR), level("lender", 1, 80, null, FAIR));
    new Client("borrower", "x", WorkEstimate.ONE_SEAT, 100).loop(200);
    run(10_000);

    assertThat(limits()).isEqualTo(Map.of("borrower", 60, "lender", 40));
  }

  @Test
  void aDeletedLevelServesItsQueueAndThenGoes() {
    PriorityLevel kept = level("kept", 1, 0, 0, FAIR);
    start(4, kept, level("deleted", 1, 0, 0, FAIR));
    Client client = new Client("deleted", "x", WorkEstimate.ONE_SEAT, 100).send(10);
    scheduler.configure(List.of(kept));
    assertThat(limits()).isEqualTo(Map.of("kept", 2, "deleted", 2));

    run(10_000);
    assertThat(client.started).isEqualTo(10);
    assertThat(limits()).isEqualTo(Map.of("kept", 4));
  }

  private void start(int seats, PriorityLevel... levels) {
    scheduler = new FixedScheduler(clock, seats, List.of(levels));
  }

  private void run(long millis) {
    clock.advance(Duration.ofMillis(millis));
  }

  private Map<String, Integer> limits() {
    return scheduler.status().stream()
        .collect(Collectors.toMap(LevelStatus::name, LevelStatus::currentLimit));
  }

  private static PriorityLevel level(
      String name, int shares, int lendable, Integer borrowing, Queuing queuing) {
    return new PriorityLevel(name, false, shares, lendable, borrowing, queuing);
  }
}
