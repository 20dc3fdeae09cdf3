package usher.core.admission;

import java.util.List;
import usher.core.capacity.ReplicaShare;
import usher.core.capacity.ShareDemand;
import usher.core.cost.Cost;
import usher.core.cost.Observation;
import usher.core.policy.Flow;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.Applicant;
import usher.core.queuing.LevelStatus;
import usher.core.request.Arrival;

/**
 * A way of pricing and queuing: for a number of seats, or for {@code auto}. Used under the monitor.
 */
interface Regime {
  void configure(List<PriorityLevel> levels);

  Claim claim(Arrival arrival, Flow flow, Applicant applicant);

  Explanation explain(Arrival arrival, Flow flow);

  List<LevelStatus> levels();

  void setShare(ReplicaShare share);

  ShareDemand demand();

  /** While observing, limits hold nothing back. */
  default void setObserving(boolean observing) {}

  /** How long a watch must be quiet for its initial events to count as sent. */
  long quietNanos();

  /** One request's dealings with the regime. */
  interface Claim {
    Cost cost();

    /** The time of one core that the request is expected to take, or 0 if that is not known. */
    default long workNanos() {
      return 0;
    }

    /** The size of its response, or 0 if that is not known. */
    default long measuredBytes() {
      return 0;
    }

    int interestedWatches();

    void enqueue();

    /** The request goes to the server without waiting for its seats. */
    default void goAhead() {}

    /** How long it would hold its seats on a server that is not overloaded, or 0 if not known. */
    default long calmNanos() {
      return 0;
    }

    /** Leaves the queue. */
    void withdraw();

    /** The Retry-After for a refusal that the caller makes. */
    int adviseRetry(boolean timedOut);

    /** Whether a watch's seats can go back as soon as the server has accepted it. */
    default boolean endsAtHeaders() {
      return false;
    }

    /** The server's work is over, or waits for a slow reader. Called once after a start. */
    void finish(Observation seen);

    /** Whether a response gives its seats back when its reader is slow. */
    default boolean yieldsWhenStalled() {
      return false;
    }

    /** A response that gave its seats back is held for its reader, or no longer. */
    default void unread(boolean isUnread) {}

    /** All that will be seen of the response. Called once after a start. */
    void learn(Observation seen, String server);
  }
}
