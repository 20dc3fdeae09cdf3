package usher.core.cost;

import java.util.List;
import java.util.Set;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;

/** Estimates requests' work, and learns from their responses. Not thread-safe. */
public interface WorkEstimator {
  /** {@code maxSeats} is the level's cap on one request, or 0 if it has none. */
  WorkEstimate estimate(Arrival arrival, int maxSeats);

  /** Why the estimate is what it is, as sentences. */
  List<String> reasons(Arrival arrival, WorkEstimate estimate);

  /** The watches that one event of this request would reach. */
  int interestedWatches(Arrival arrival);

  /** Whether this create's estimate depends on the name in its body. Safe on any thread. */
  boolean needsCreateName(RequestInfo request);

  /** How long the server will still be busy with a request that has ended like this. */
  long additionalLatencyNanos(Arrival arrival, WorkEstimate estimate, Observation seen);

  /** How long the request would hold its seats on a server with no queue, or 0 if not known. */
  long unloadedNanos(WorkEstimate estimate);

  /** How long a watch must be quiet for its initial events to count as sent. */
  long quietNanos();

  /** Returns the time of one core that the request may have used, or 0 if that is not estimated. */
  long learn(Arrival arrival, Observation seen);

  /** The API groups, each as {@code group/version}, that other servers answer for. */
  default void setAggregatedApis(Set<String> groupVersions) {}
}
