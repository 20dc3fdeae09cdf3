package usher.core.admission;

import usher.core.policy.Flow;

/**
 * Follows the seats that are waited for and held, which outlast their requests or end before them.
 * Called under admission's lock, so it must be quick.
 */
public interface SeatObserver {
  Series series(Flow flow);

  /** The seats of one schema at one level. */
  interface Series {
    void queued(int seats, int queueLength);

    void dequeued(int seats);

    /** Its client left while it waited. */
    void cancelled(long waitedNanos);

    void taken(int seats);

    void released(int seats, long heldNanos, boolean watch);
  }
}
