package usher.core.admission;

import java.util.List;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.Cost;
import usher.core.cost.EstimateReasons;
import usher.core.cost.FixedEstimator;
import usher.core.cost.Observation;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.fixed.FixedJob;
import usher.core.queuing.fixed.FixedScheduler;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.time.Clock;
import usher.core.watch.WatchTracker;

/** A number of seats, shared out as the API server's own Priority and Fairness would. */
final class FixedRegime implements Regime {
  private final WatchTracker watches;
  private final FixedEstimator prices = new FixedEstimator();
  private final FixedScheduler scheduler;

  FixedRegime(Clock clock, int seats, List<PriorityLevel> levels, WatchTracker watches) {
    this.watches = watches;
    this.scheduler = new FixedScheduler(clock, seats, levels);
  }

  @Override
  public void configure(List<PriorityLevel> levels) {
    scheduler.configure(levels);
  }

  @Override
  public Claim claim(Arrival arrival, Flow flow, Applicant applicant) {
    RequestInfo request = arrival.request();
    return new FixedClaim(
        request, scheduler.job(flow, maxSeats -> price(request, maxSeats), applicant));
  }

  @Override
  public Explanation explain(Arrival arrival, Flow flow) {
    RequestInfo request = arrival.request();
    Cost cost = price(request, scheduler.maxSeats(flow));
    int interested = watches.interestedIn(request);
    List<String> reasons =
        EstimateReasons.ofFixed(request, cost, interested, prices.measuredBytes(request));
    return new Explanation(flow.schema(), flow.level(), interested, cost, "", null, reasons, null);
  }

  @Override
  public List<LevelStatus> levels() {
    return scheduler.status();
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
    return 100_000_000;
  }

  private Cost price(RequestInfo request, int maxSeats) {
    return prices.price(request, watches.interestedIn(request), maxSeats);
  }

  private final class FixedClaim implements Claim {
    private final RequestInfo request;
    private final FixedJob job;

    FixedClaim(RequestInfo request, FixedJob job) {
      this.request = request;
      this.job = job;
    }

    @Override
    public Cost cost() {
      return job.cost();
    }

    @Override
    public int interestedWatches() {
      return watches.interestedIn(request);
    }

    @Override
    public void enqueue() {
      job.enqueue();
    }

    @Override
    public void withdraw() {
      job.withdraw();
    }

    @Override
    public int adviseRetry(boolean timedOut) {
      return job.adviseRetry();
    }

    @Override
    public void finish(Observation seen) {
      job.finish();
    }

    @Override
    public void learn(Observation seen, String server) {
      prices.learn(request, seen);
    }
  }
}
