package usher.core.queuing.fixed;

import usher.core.policy.PriorityLevel;
import usher.core.queuing.LevelStatus;
import usher.core.queuing.RetryAdvice;
import usher.core.queuing.SeatLimits;
import usher.core.request.Reason;
import usher.core.time.Clock;

/** One priority level's seats: who may start, who must wait and who is refused. */
final class Level {
  private final Clock clock;
  private final FairQueues queues = new FairQueues();
  private final Demand demand;
  private final RetryAdvice retryAdvice;

  private PriorityLevel config;
  private SeatLimits limits;
  private int limit;

  /** Includes requests in their additional latency, which {@link #executing} does not. */
  private int seatsInUse;

  private int executing;
  private long updatedAt;

  Level(Clock clock, PriorityLevel config, SeatLimits limits) {
    this.clock = clock;
    this.config = config;
    this.limits = limits;
    this.limit = limits.nominal() - (limits.nominal() - limits.lower()) / 2;
    this.updatedAt = clock.nanos();
    this.demand = new Demand(updatedAt);
    this.retryAdvice = new RetryAdvice(updatedAt);
  }

  PriorityLevel config() {
    return config;
  }

  SeatLimits limits() {
    return limits;
  }

  int limit() {
    return limit;
  }

  boolean isIdle() {
    return seatsInUse == 0 && queues.waiting() == 0;
  }

  LevelStatus status() {
    return new LevelStatus(config.name(), limits, limit, seatsInUse, queues.waiting());
  }

  void configure(PriorityLevel newConfig, SeatLimits newLimits) {
    config = newConfig;
    limits = newLimits;
  }

  Demand.Period endPeriod(long now) {
    return demand.endPeriod(now);
  }

  void setLimit(int newLimit) {
    catchUp();
    limit = newLimit;
    dispatch();
  }

  int adviseRetry() {
    return retryAdvice.refuse(clock.nanos());
  }

  void enqueue(FixedJob job) {
    catchUp();
    PriorityLevel.Queuing queuing = config.queuing();
    if (queuing != null) {
      join(job, queuing);
    } else if (config.exempt() || fits(job)) {
      start(job);
      noteDemand();
    } else {
      job.applicant.refused(Reason.CONCURRENCY_LIMIT, adviseRetry());
    }
  }

  void withdraw(FixedJob job) {
    catchUp();
    queues.remove(job);
    // The server does not dispatch here, and so leaves seats idle behind a wide request that left.
    dispatch();
  }

  void finish(FixedJob job, long additional) {
    catchUp();
    executing--;
    queues.finish(job, (updatedAt - job.startedAt) / 1e9);

    if (additional == 0) {
      release(job);
    } else {
      clock.schedule(additional, () -> release(job));
      dispatch();
    }
  }

  private void join(FixedJob job, PriorityLevel.Queuing queuing) {
    int index = queues.pick(ShuffleSharding.hand(job.flow, queuing.queues(), queuing.handSize()));
    int length = queues.length(index);
    // As in the server, a queue may outgrow its limit while seats are kept free for a wide request;
    // here only up to twice the limit.
    long room = (seatsInUse >= limit ? 1L : 2L) * queuing.queueLengthLimit();
    if (length >= room) {
      job.applicant.refused(Reason.QUEUE_FULL, adviseRetry());
      return;
    }
    queues.add(index, job);
    dispatch();
    if (queues.holds(job)) {
      job.applicant.queued(length + 1);
    }
  }

  private void release(FixedJob job) {
    catchUp();
    seatsInUse -= job.estimate().width();
    job.applicant.released();
    dispatch();
  }

  /** Stops at a head that does not fit: free seats gather for it, and nothing overtakes it. */
  private void dispatch() {
    while (seatsInUse < limit) {
      FixedJob job = queues.next();
      if (job == null || !fits(job)) {
        break;
      }
      queues.start(job);
      job.narrowTo(limit);
      start(job);
    }
    noteDemand();
  }

  private boolean fits(FixedJob job) {
    int width = job.estimate().width();
    return width > limit ? executing == 0 : seatsInUse + width <= limit;
  }

  private void start(FixedJob job) {
    job.startedAt = updatedAt;
    seatsInUse += job.estimate().width();
    executing++;
    job.applicant.started();
  }

  private void catchUp() {
    long now = clock.nanos();
    queues.pass(Math.min(seatsInUse + queues.waitingSeats(), limit) * ((now - updatedAt) / 1e9));
    updatedAt = now;
  }

  private void noteDemand() {
    demand.set(seatsInUse + queues.waitingSeats(), updatedAt);
  }
}
