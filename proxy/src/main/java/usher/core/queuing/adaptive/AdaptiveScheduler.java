package usher.core.queuing.adaptive;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import usher.core.capacity.Capacities;
import usher.core.capacity.Capacity;
import usher.core.capacity.LatencySample;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.Observation;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.Scheduler;
import usher.core.queuing.SeatLimits;
import usher.core.request.Arrival;
import usher.core.request.Fingerprint;
import usher.core.request.Reason;
import usher.core.time.Clock;

/**
 * Runs the lanes at the limits that capacity gives. No level owns seats: each free one goes to the
 * level that has had least for its shares, so seats are lent at once and return as requests finish.
 */
public final class AdaptiveScheduler implements Scheduler {
  /**
   * Debt and allowance change with time alone, so a backlog behind them is looked at this often.
   */
  private static final long POLL_NANOS = 4_000_000;

  /** Small requests a second that any API server can bear. They pass however slow it is. */
  private static final double CHEAP_PACE = 100;

  /** 5,000 nodes renew their Leases 500 times a second; at this pace none misses its 40 s grace. */
  private static final double VITAL_PACE = 250;

  private static final double VITAL_FLOOR_SEATS = WorkEstimate.CORE_SEATS;

  private final Clock clock;
  private final Capacities capacity;
  private final QueueBounds bounds;
  private final UnreadResponses unread = new UnreadResponses();
  private final VitalRequests vitalRequests = new VitalRequests();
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

  @Override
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

  @Override
  public Job job(
      Arrival arrival, Flow flow, IntFunction<WorkEstimate> estimator, Applicant applicant) {
    return new LaneJob(arrival, flow, estimator, applicant);
  }

  @Override
  public int maxSeats(Flow flow) {
    return 0;
  }

  private void enqueue(AdaptiveJob job) {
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

  /** Each level's present limit is all of capacity, since it may borrow whatever is free. */
  @Override
  public List<LevelStatus> status() {
    int seats = (int) lanes.stream().mapToDouble(Lane::limit).sum();
    return levels.values().stream()
        .map(
            level ->
                new LevelStatus(
                    level.config.name(), level.limits, seats, level.seatsInUse(), level.waiting()))
        .toList();
  }

  /** It takes effect at the next step. */
  @Override
  public void setShare(ReplicaShare newShare) {
    share = newShare;
    vital.setPart(share.cheap());
    cheap.setPart(share.cheap());
    costly.setPart(share.costly());
  }

  @Override
  public ShareDemand demand() {
    return new ShareDemand(
        vital.seatsInUse() + vital.waiting() + cheap.seatsInUse() + cheap.waiting(),
        costly.seatsInUse() + WorkEstimate.CORE_SEATS * costly.waiting());
  }

  /** While observing, limits hold nothing back. */
  public void setObserving(boolean observing) {
    capacity.setObserving(observing);
  }

  public CapacityStatus capacityStatus() {
    return new CapacityStatus(
        lanes.stream()
            .map(lane -> new LaneStatus(lane.name, lane.limit(), lane.seatsInUse(), lane.waiting()))
            .toList(),
        capacity.roundTripNanos(),
        capacity.delayNanos(),
        capacity.hasOutsideLoad());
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
    // A new estimate may have moved a request to another lane.
    if (!polling && (vital.waitsOnTime() || cheap.waitsOnTime() || costly.waitsOnTime())) {
      polling = true;
      clock.schedule(POLL_NANOS, this::poll);
    }
  }

  private void startWhatFits(Lane lane) {
    long now = clock.nanos();
    lane.catchUp(now);
    for (AdaptiveJob job = lane.next(); job != null; job = lane.next()) {
      job.reestimate();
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

  private final class LaneJob extends AdaptiveJob implements Job {
    private final Arrival arrival;

    LaneJob(Arrival arrival, Flow flow, IntFunction<WorkEstimate> estimator, Applicant applicant) {
      super(
          requireNonNull(levels.get(flow.level())),
          new Owner(
              flow,
              arrival.user().name(),
              arrival.credential(),
              arrival.program(),
              Fingerprint.ofResource(arrival.request())),
          vitalRequests.take(arrival, clock.nanos()),
          estimator,
          applicant);
      this.arrival = arrival;
    }

    @Override
    public void enqueue() {
      AdaptiveScheduler.this.enqueue(this);
    }

    @Override
    public void withdraw() {
      laneOf(this).remove(this);
    }

    @Override
    public int adviseRetry(boolean timedOut) {
      return timedOut
          ? bounds.adviseAfterTimeOut(this, clock.nanos())
          : bounds.adviseRetry(this, clock.nanos());
    }

    @Override
    public void finish(Observation seen, long additionalNanos) {
      AimdLimit aimdLimit = level.in(lane()).aimdLimit;
      // Evictions, webhooks and a cache that is not ready answer 429 too, but with a Status.
      if (seen.status() == 429 && (!seen.statusBody() || arrival.request().verb().equals("get"))) {
        aimdLimit.serverRefused();
      }
      aimdLimit.finished();
      if (additionalNanos == 0) {
        release(this);
      } else {
        clock.schedule(additionalNanos, () -> release(this));
      }
    }

    @Override
    public void observe(Observation seen, String server) {
      if (lane() == LaneName.COSTLY) {
        costly.catchUp(clock.nanos());
        LatencySample sample =
            LatencySample.of(arrival, seen, width(), costly.meanSeatsDuring(this));
        capacity.ended(server, share.ofAll(sample, costly.limit()));
      }
      capacity.sample(server, arrival.request(), seen);
      if (arrival.request().isList() && seen.succeeded() && seen.whole()) {
        vitalRequests.listed(arrival, clock.nanos());
      }
    }

    @Override
    public boolean setUnread(boolean isUnread) {
      if (isUnread != unread) {
        unread = isUnread;
        AdaptiveScheduler.this.unread.change(this, isUnread ? 1 : -1);
      }
      return true;
    }
  }
}
