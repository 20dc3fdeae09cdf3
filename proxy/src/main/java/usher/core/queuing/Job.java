package usher.core.queuing;

import usher.core.cost.Observation;
import usher.core.cost.WorkEstimate;

/**
 * One request in a scheduler. Enqueue it once; withdraw it while it waits, or finish it once
 * started.
 */
public interface Job {
  WorkEstimate estimate();

  void enqueue();

  void withdraw();

  /** Counts a refusal that the caller makes, and returns its Retry-After. */
  int adviseRetry(boolean timedOut);

  /** Gives its seats back, after that much longer. */
  void finish(Observation seen, long additionalNanos);

  /**
   * All that will be seen of the response from this server. Comes before {@link #finish}, if that
   * is still to come.
   */
  void observe(Observation seen, String server, long usedNanos);

  /** It has waited as long as it may. Returns true if it is started regardless. */
  default boolean startAtWaitLimit() {
    return false;
  }

  /**
   * Counts the response as waiting for a slow reader, or no longer. Returns whether this scheduler
   * takes seats back from such a response.
   */
  boolean setUnread(boolean unread);
}
