package usher.core.queuing.fixed;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.Scheduler;
import usher.core.queuing.SeatLimits;
import usher.core.request.Arrival;
import usher.core.time.Clock;

/** Shares a number of seats among the priority levels, and lends them out every ten seconds. */
public final class FixedScheduler implements Scheduler {
  private static final long BORROWING_PERIOD_NANOS = 10_000_000_000L;

  private final Clock clock;
  private final int totalSeats;
  private final Map<String, Level> levels = new TreeMap<>();
  private List<PriorityLevel> configured;
  private ReplicaShare share = ReplicaShare.WHOLE;

  public FixedScheduler(Clock clock, int totalSeats, List<PriorityLevel> levels) {
    this.clock = clock;
    this.totalSeats = totalSeats;
    this.configured = levels;
    adjustPeriodically();
  }

  /**
   * An edited level keeps its requests. A deleted one lives on, with its shares, until it is idle.
   */
  @Override
  public void configure(List<PriorityLevel> newLevels) {
    if (!newLevels.equals(configured)) {
      configured = newLevels;
      adjust();
    }
  }

  @Override
  public Job job(
      Arrival arrival, Flow flow, IntFunction<WorkEstimate> estimator, Applicant applicant) {
    return new FixedJob(level(flow), flow, estimator, applicant);
  }

  @Override
  public void setShare(ReplicaShare newShare) {
    if (!newShare.equals(share)) {
      share = newShare;
      adjust();
    }
  }

  /** There are no lanes here, so all counts as cheap. */
  @Override
  public ShareDemand demand() {
    return new ShareDemand(
        status().stream().mapToInt(level -> level.seatsInUse() + level.waiting()).sum(), 0);
  }

  @Override
  public int maxSeats(Flow flow) {
    return level(flow).limits().maxSeats();
  }

  @Override
  public List<LevelStatus> status() {
    return levels.values().stream().map(Level::status).toList();
  }

  private Level level(Flow flow) {
    return requireNonNull(levels.get(flow.level()));
  }

  private void adjustPeriodically() {
    clock.schedule(BORROWING_PERIOD_NANOS, this::adjustPeriodically);
    adjust();
  }

  private void adjust() {
    List<String> names = configured.stream().map(PriorityLevel::name).toList();
    levels.values().removeIf(level -> !names.contains(level.config().name()) && level.isIdle());
    List<PriorityLevel> all = new ArrayList<>(configured);
    levels.values().stream()
        .map(Level::config)
        .filter(level -> !names.contains(level.name()))
        .forEach(all::add);
    for (PriorityLevel config : all) {
      SeatLimits limits = SeatLimits.of(config, all, (int) Math.ceil(share.cheapSeats(totalSeats)));
      levels
          .computeIfAbsent(config.name(), name -> new Level(clock, config, limits))
          .configure(config, limits);
    }
    Borrowing.adjust(levels.values(), clock.nanos());
  }
}
