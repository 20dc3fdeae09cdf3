package usher.core.queuing.adaptive;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import usher.core.capacity.Capacities;
import usher.core.capacity.Capacity;
import usher.core.capacity.LatencySample;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.Price;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.SeatLimits;
import usher.core.request.Reason;
import usher.core.time.Clock;

/**
 * Runs the lanes at the limits that capacity gives. No level owns seats: each free one goes to the
 * level that has had least for its shares, so seats are lent at once and return as requests finish.
 */
public final class AdaptiveScheduler {
  /**
   * Debt and allowance change with time alone, so a backlog behind them is looked at this often.
   */
  private static final long POLL_NANOS = 4_000_000;

  /** Small requests a second that any API server can bear. They pass however slow it is. */
  private static final double CHEAP_PACE = 100;

  /** 5,000 nodes renew their Leases 500 times a second; at this pace none misses its 40 s grace. */
  private static final double VITAL_PACE = 250;

  private static final double VITAL_FLOOR_SEATS = Price.CORE_SEATS;

  private final Clock clock;
  private final Capacities capacity;
  private final QueueBounds bounds;
  private final UnreadResponses unread = new UnreadResponses();
  private final Map<String, AdaptiveLevel> levels = new TreeMap<>();
  private final Lane vital;
  private final Lane cheap;
  private final Lane costly;
  private final List<Lane> lanes;
  private List<String> configured = List.of();
  private ReplicaShare share = ReplicaShare.WHOLE;
  private boolean polling;

  public AdaptiveScheduler(
      Clock clock, Capacities capacity, RandomGenerator random, List<PriorityLevel> levels) {
    this.clock = clock;
    this.capacity = capacity;
    this.bounds = new QueueBounds(random);
    long now = clock.nanos();
    this.vital = new Lane(LaneName.VITAL, VITAL_FLOOR_SEATS, VITAL_PACE, now);
    this.cheap = new Lane(LaneName.CHEAP, Capacity.CHEAP_FLOOR_SEATS, CHEAP_PACE, now);
    this.costly = new Lane(LaneName.COSTLY, Capacity.COSTLY_FLOOR_SEATS, 0, now);
    this.lanes = List.of(vital, cheap, costly);
    configure(levels);
    step();
  }

  /** One lane at one moment. */
  public record LaneStatus(LaneName lane, double limit, int seatsInUse, int waiting) {}

  public void configure(List<PriorityLevel> all) {
    configured = all.stream().map(PriorityLevel::name).toList();
    for (PriorityLevel config : all) {
      SeatLimits limits = SeatLimits.of(config, all, AdaptiveLevel.POLICY_SEATS);
      AdaptiveLevel level =
          levels.computeIfAbsent(
              config.name(), name -> new AdaptiveLevel(config, limits, clock.nanos()));
      level.config = config;
      level.limits = limits;
    }
  }

  /** Makes a job, whose price is asked for now and again at its turn. */
  public AdaptiveJob job(
      AdaptiveJob.Owner owner, boolean isVital, Supplier<Price> pricing, Applicant applicant) {
    return new AdaptiveJob(
        requireNonNull(levels.get(owner.flow().level())), owner, isVital, pricing, applicant);
  }

  public void enqueue(AdaptiveJob job) {
    long now = clock.nanos();
    Lane lane = laneOf(job);
    lane.catchUp(now);
    AdaptiveLevel.Part part = job.level.in(lane.name);
    if (job.level.config.exempt()) {
      start(job, lane, now);
    } else if (isBarred(job)) {
      bounds.refuse(job, Reason.MEMORY, now);
    } else if (part.mayStart(lane.limit()) && lane.next() == null && lane.fits(job)) {
      start(job, lane, now);
    } else if (bounds.admitsToQueue(job, lane, now)) {
      lane.add(job);
      job.applicant.queued(part.waiting.waitingOf(job.owner));
      dispatch(lane);
    }
  }

  /** Takes out a waiting job. */
  public void withdraw(AdaptiveJob job) {
    laneOf(job).remove(job);
  }

  /** Returns the Retry-After for a job that was withdrawn because it waited too long. */
  public int adviseAfterTimeOut(AdaptiveJob job) {
    return bounds.adviseAfterTimeOut(job, clock.nanos());
  }

  /** Returns the Retry-After for a job that the caller refuses. */
  public int adviseRetry(AdaptiveJob job) {
    return bounds.adviseRetry(job, clock.nanos());
  }

  /** The server's own flow control refused this job. Call it before {@link #finish}. */
  public void serverRefused(AdaptiveJob job) {
    job.level.in(job.lane()).aimdLimit.serverRefused();
  }

  /** The mean of its lane's seats in use since a job started. */
  public double meanSeatsDuring(AdaptiveJob job) {
    Lane lane = laneOf(job);
    lane.catchUp(clock.nanos());
    return lane.meanSeatsDuring(job);
  }

  /** Ends a started job, whose seats stay taken for {@code afterNanos} more. */
  public void finish(AdaptiveJob job, long afterNanos) {
    job.level.in(job.lane()).aimdLimit.finished();
    if (afterNanos == 0) {
      release(job);
    } else {
      clock.schedule(afterNanos, () -> release(job));
    }
  }

  /** Counts a job's response as held in the server's memory for a slow reader, or no longer. */
  public void setUnread(AdaptiveJob job, boolean isUnread) {
    if (job.unread == isUnread) {
      return;
    }
    job.unread = isUnread;
    if (isUnread) {
      unread.add(job);
    } else {
      unread.remove(job);
    }
  }

  /** Each level's present limit is all of capacity, since it may borrow whatever is free. */
  public List<LevelStatus> status() {
    int seats = (int) lanes.stream().mapToDouble(Lane::limit).sum();
    return levels.values().stream()
        .map(
            level ->
                new LevelStatus(
                    level.config.name(), level.limits, seats, level.seatsInUse(), level.waiting()))
        .toList();
  }

  /** A costly request's sample, with the seats that other replicas had in use meanwhile. */
  public LatencySample amongReplicas(LatencySample own) {
    return share.ofAll(own, costly.limit());
  }

  /** It takes effect at the next step. */
  public void setShare(ReplicaShare newShare) {
    share = newShare;
    vital.setPart(share.cheap());
    cheap.setPart(share.cheap());
    costly.setPart(share.costly());
  }

  public ShareDemand demand() {
    return new ShareDemand(
        vital.seatsInUse() + vital.waiting() + cheap.seatsInUse() + cheap.waiting(),
        costly.seatsInUse() + Price.CORE_SEATS * costly.waiting());
  }

  public List<LaneStatus> laneStatus() {
    return lanes.stream()
        .map(lane -> new LaneStatus(lane.name, lane.limit(), lane.seatsInUse(), lane.waiting()))
        .toList();
  }

  private Lane laneOf(AdaptiveJob job) {
    return switch (job.lane()) {
      case VITAL -> vital;
      case CHEAP -> cheap;
      case COSTLY -> costly;
    };
  }

  private boolean isBarred(AdaptiveJob job) {
    return job.lane() == LaneName.COSTLY && unread.bars(job);
  }

  private void start(AdaptiveJob job, Lane lane, long now) {
    job.startedAt = now;
    job.level.in(job.lane()).aimdLimit.started();
    lane.occupy(job);
    job.applicant.started();
  }

  private void release(AdaptiveJob job) {
    Lane lane = laneOf(job);
    lane.catchUp(clock.nanos());
    lane.vacate(job);

    job.applicant.released();
    dispatch(lane);
  }

  private void dispatch(Lane lane) {
    if (lane.waiting() == 0) {
      return;
    }
    startWhatFits(lane);
    // A new price may have moved a request to another lane.
    if (!polling && (vital.waitsOnTime() || cheap.waitsOnTime() || costly.waitsOnTime())) {
      polling = true;
      clock.schedule(POLL_NANOS, this::poll);
    }
  }

  private void startWhatFits(Lane lane) {
    long now = clock.nanos();
    lane.catchUp(now);
    for (AdaptiveJob job = lane.next(); job != null; job = lane.next()) {
      job.reprice();
      if (job.lane() != lane.name) {
        lane.remove(job);
        laneOf(job).add(job);
      } else if (isBarred(job)) {
        lane.remove(job);
        bounds.refuse(job, Reason.MEMORY, now);
      } else if (lane.fits(job)) {
        lane.take(job);
        start(job, lane, now);
      } else {
        return;
      }
    }
  }

  private void poll() {
    polling = false;
    lanes.forEach(this::dispatch);
  }

  private void step() {
    clock.schedule(Capacity.STEP_NANOS, this::step);

    lanes.forEach(lane -> lane.catchUp(clock.nanos()));
    lanes.forEach(Lane::chargeOverdue);
    capacity.step(
        share.cheapOfAll(cheap.takeLoad().with(vital.takeLoad())),
        share.costlyOfAll(costly.takeLoad()));
    cheap.setLimit(share.cheapSeats(capacity.cheapSeats()));
    costly.setLimit(share.costlySeats(capacity.costlySeats()));
    vital.setLimit(share.cheapSeats(Math.max(VITAL_FLOOR_SEATS, capacity.cheapSeats())));
    levels.values().forEach(AdaptiveLevel::step);
    levels
        .values()
        .removeIf(
            level ->
                !configured.contains(level.config.name())
                    && level.seatsInUse() + level.waiting() == 0);
    lanes.forEach(this::dispatch);
  }
}
