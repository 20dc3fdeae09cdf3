package usher.core.admission;

import usher.core.cost.Observation;
import usher.core.cost.WorkEstimator;
import usher.core.policy.Flow;
import usher.core.queuing.Applicant;
import usher.core.queuing.Job;
import usher.core.queuing.Scheduler;
import usher.core.request.Arrival;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.core.time.Clock;
import usher.core.watch.WatchQuota;
import usher.core.watch.WatchTracker;

/** The parts that every request in admission uses. All are guarded by the lock. */
record AdmissionContext(
    AdmissionLock lock,
    Classifier classifier,
    WorkEstimator estimator,
    Scheduler scheduler,
    WatchTracker watches,
    WatchQuota quota,
    SeatObserver seats) {
  Job job(Arrival arrival, Flow flow, Applicant applicant) {
    return scheduler.job(
        arrival, flow, maxSeats -> estimator.estimate(arrival, maxSeats), applicant);
  }

  void finish(Arrival arrival, Job job, Observation seen) {
    job.finish(seen, estimator.additionalLatencyNanos(arrival, job.estimate(), seen));
  }

  long waitedNanos(Arrival arrival) {
    return lock.nanos() - arrival.arrivedAt();
  }

  Clock.Timer atWaitLimit(Arrival arrival, Runnable task) {
    return lock.schedule(arrival.request().waitLimitNanos() - waitedNanos(arrival), task);
  }

  static Refusal refusal(Flow flow, Reason reason, int retryAfterSeconds) {
    return new Refusal(reason, "priority level \"" + flow.level() + "\"", retryAfterSeconds);
  }
}
