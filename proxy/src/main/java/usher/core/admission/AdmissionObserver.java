package usher.core.admission;

import usher.core.request.Reason;

/** Hears of every decision, for metrics. Called under admission's lock, so it must be quick. */
public interface AdmissionObserver {
  /** Asked once for each pair of names in the policy. */
  Series series(String flowSchema, String priorityLevel);

  /** The requests of one schema at one level. */
  interface Series {
    void queued(int seats, int queueLength);

    void dequeued(int seats);

    void started(int seats, long waitedNanos);

    /** Follows {@link #started} for a write. */
    void wakes(int watches);

    void refused(Reason reason, long waitedNanos);

    void released(int seats, long heldNanos, boolean watch);
  }
}
