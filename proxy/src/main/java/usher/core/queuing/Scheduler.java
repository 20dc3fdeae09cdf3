package usher.core.queuing;

import java.util.List;
import java.util.function.IntFunction;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.request.Arrival;

/** Shares seats among the priority levels and their flows. Not thread-safe. */
public interface Scheduler {
  void configure(List<PriorityLevel> levels);

  /** Makes a job, which is estimated with its level's cap on seats, now and again at its turn. */
  Job job(Arrival arrival, Flow flow, IntFunction<WorkEstimate> estimator, Applicant applicant);

  /** The most seats that one request of this flow may take, or 0 if there is no cap. */
  int maxSeats(Flow flow);

  List<LevelStatus> status();

  /** Limits this replica to its part of the server. */
  void setShare(ReplicaShare share);

  ShareDemand demand();
}
