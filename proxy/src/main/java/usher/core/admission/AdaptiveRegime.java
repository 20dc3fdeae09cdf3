package usher.core.admission;

import java.util.List;
import java.util.random.RandomGenerator;
import usher.core.capacity.Capacities;
import usher.core.capacity.LatencySample;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.Cost;
import usher.core.cost.EstimateReasons;
import usher.core.cost.LearnedEstimator;
import usher.core.cost.Observation;
import usher.core.cost.Price;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.adaptive.AdaptiveJob;
import usher.core.queuing.adaptive.AdaptiveScheduler;
import usher.core.queuing.adaptive.CapacityStatus;
import usher.core.queuing.adaptive.LaneName;
import usher.core.queuing.adaptive.VitalRequests;
import usher.core.request.Arrival;
import usher.core.request.Fingerprint;
import usher.core.request.RequestInfo;
import usher.core.time.Clock;
import usher.core.watch.WatchTracker;

/** {@code seats: auto}: learned prices, in lanes whose limits follow the server's delay. */
final class AdaptiveRegime implements Regime {
  private static final long MIN_QUIET_NANOS = 30_000_000;

  /** A larger response's time says more about its size than about the server's delay. */
  private static final long SMALL_RESPONSE_BYTES = 32 << 10;

  private final Clock clock;
  private final Capacities capacity;
  private final LearnedEstimator prices;
  private final AdaptiveScheduler scheduler;
  private final VitalRequests vital = new VitalRequests();

  AdaptiveRegime(
      Clock clock,
      List<Capacities.Server> servers,
      RandomGenerator random,
      List<PriorityLevel> levels,
      WatchTracker watches) {
    this.clock = clock;
    this.capacity = new Capacities(clock, servers);
    this.prices =
        new LearnedEstimator(clock, watches, capacity::roundTripNanos, capacity::delayNanos);
    this.scheduler = new AdaptiveScheduler(clock, capacity, random, levels);
  }

  @Override
  public void configure(List<PriorityLevel> levels) {
    scheduler.configure(levels);
  }

  @Override
  public Claim claim(Arrival arrival, Flow flow, Applicant applicant) {
    LearnedEstimator.Item item = item(arrival);
    var owner =
        new AdaptiveJob.Owner(
            flow,
            arrival.user().name(),
            arrival.credential(),
            item.fleet(),
            Fingerprint.ofResource(arrival.request()));
    boolean isVital = vital.take(arrival, clock.nanos());
    return new AdaptiveClaim(
        arrival, item, scheduler.job(owner, isVital, () -> prices.price(item), applicant));
  }

  @Override
  public Explanation explain(Arrival arrival, Flow flow) {
    LearnedEstimator.Item item = item(arrival);
    Price price = prices.price(item);
    LaneName lane = LaneName.of(VitalRequests.isVitalKind(arrival.request()), price);
    int woken = prices.wokenBy(item);
    List<String> reasons = EstimateReasons.ofLearned(arrival.request(), price, woken);
    return new Explanation(
        flow.schema(), flow.level(), woken, price.cost(), lane.label(), price, reasons, null);
  }

  @Override
  public List<LevelStatus> levels() {
    return scheduler.status();
  }

  @Override
  public void setObserving(boolean observing) {
    capacity.setObserving(observing);
  }

  @Override
  public void setShare(ReplicaShare share) {
    scheduler.setShare(share);
  }

  @Override
  public ShareDemand demand() {
    return scheduler.demand();
  }

  @Override
  public long quietNanos() {
    return MIN_QUIET_NANOS + 2 * capacity.delayNanos();
  }

  List<Capacities.Learned> setServers(List<Capacities.Server> servers) {
    capacity.setServers(servers);
    return capacity.learned();
  }

  CapacityStatus status() {
    return new CapacityStatus(
        scheduler.laneStatus(),
        capacity.roundTripNanos(),
        capacity.delayNanos(),
        capacity.hasOutsideLoad());
  }

  private static LearnedEstimator.Item item(Arrival arrival) {
    return new LearnedEstimator.Item(
        arrival.request(),
        arrival.accept(),
        arrival.bodyBytes(),
        arrival.createName(),
        fleet(arrival));
  }

  /** Copies of one program differ in version, namespace and selector, so those are left out. */
  private static long fleet(Arrival arrival) {
    String agent = arrival.userAgent();
    int slash = agent.indexOf('/');
    long kind =
        Fingerprint.add(Fingerprint.ofResource(arrival.request()), arrival.request().verb());
    return Fingerprint.add(kind, slash < 0 ? agent : agent.substring(0, slash));
  }

  private void sampleDelay(String server, RequestInfo request, Observation seen) {
    boolean read = request.verb().equals("get") && !request.query().has("resourceVersion");
    boolean stored =
        request.resourceRequest() && (read || (request.isWrite() && !request.storesNothing()));
    if (stored
        && seen.succeeded()
        && seen.bytes() <= SMALL_RESPONSE_BYTES
        && !request.verb().equals("deletecollection")) {
      capacity.sample(
          server,
          Fingerprint.add(Fingerprint.ofResource(request), read ? 0 : 1),
          seen.nanosToHeaders());
    }
  }

  /** Evictions, webhooks and a cache that is not ready answer 429 too, but with a Status. */
  private static boolean isServerFlowControl(RequestInfo request, Observation seen) {
    return seen.status() == 429 && (!seen.statusBody() || request.verb().equals("get"));
  }

  private static LatencySample.Ending ending(RequestInfo request, Observation seen) {
    // A watch's client may leave once it has the initial events, and that is still a fair sample.
    boolean sent = seen.whole() || (request.isWatch() && seen.bytes() > SMALL_RESPONSE_BYTES);
    if (!seen.succeeded() || !sent) {
      return LatencySample.Ending.FAILED;
    }
    boolean collection = request.isList() || request.isWatch();
    return collection && !seen.heldBack()
        ? LatencySample.Ending.COMPARABLE
        : LatencySample.Ending.SERVED;
  }

  private final class AdaptiveClaim implements Claim {
    private final Arrival arrival;
    private final LearnedEstimator.Item item;
    private final AdaptiveJob job;

    /** Its time at the server then has nothing to do with the lane's seats. */
    private boolean wentAhead;

    AdaptiveClaim(Arrival arrival, LearnedEstimator.Item item, AdaptiveJob job) {
      this.arrival = arrival;
      this.item = item;
      this.job = job;
    }

    @Override
    public Cost cost() {
      return job.price().cost();
    }

    @Override
    public long workNanos() {
      return job.price().workNanos();
    }

    @Override
    public long measuredBytes() {
      return job.price().measured() ? job.price().bytes() : 0;
    }

    @Override
    public int interestedWatches() {
      return prices.wokenBy(item);
    }

    @Override
    public void enqueue() {
      scheduler.enqueue(job);
    }

    @Override
    public void goAhead() {
      wentAhead = true;
    }

    @Override
    public long calmNanos() {
      return job.price().workNanos() + capacity.roundTripNanos();
    }

    @Override
    public void withdraw() {
      scheduler.withdraw(job);
    }

    @Override
    public int adviseRetry(boolean timedOut) {
      return timedOut ? scheduler.adviseAfterTimeOut(job) : scheduler.adviseRetry(job);
    }

    @Override
    public boolean endsAtHeaders() {
      return !job.price().costly();
    }

    @Override
    public void finish(Observation seen) {
      if (isServerFlowControl(item.request(), seen)) {
        scheduler.serverRefused(job);
      }

      scheduler.finish(job, prices.afterNanos(item, job.price(), seen));
    }

    @Override
    public boolean yieldsWhenStalled() {
      return true;
    }

    @Override
    public void learn(Observation seen, String server) {
      prices.learn(item, seen);
      if (job.lane() == LaneName.COSTLY && !wentAhead) {
        capacity.ended(server, scheduler.amongReplicas(sample(seen)));
      }
      sampleDelay(server, item.request(), seen);
      if (item.request().isList() && seen.succeeded() && seen.whole()) {
        vital.listed(arrival, clock.nanos());
      }
    }

    private LatencySample sample(Observation seen) {
      return new LatencySample(
          LearnedEstimator.kindOf(item),
          ending(item.request(), seen),
          seen.bytes(),
          seen.nanos(),
          cost().width(),
          scheduler.meanSeatsDuring(job));
    }

    @Override
    public void unread(boolean isUnread) {
      scheduler.setUnread(job, isUnread);
    }
  }
}
