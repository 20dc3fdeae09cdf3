package usher.core.admission;

import java.util.function.Consumer;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;

/** Decides when each request may go to the server. Safe on any thread, and never blocks. */
public interface Admitter {
  /**
   * Asks for a turn. The listener is called at most once, outside any lock: either before this
   * returns, or later on any thread. The wait limit is enforced here, counted from arrival.
   */
  Ticket admit(Arrival arrival, Consumer<Admission> listener);

  /** Whether this create's price depends on the name in its body, which is then worth finding. */
  boolean needsCreateName(RequestInfo request);

  /** Whether an override refuses this outright. Changes nothing. */
  default boolean denies(Arrival arrival) {
    return false;
  }

  /** A place in a queue. */
  interface Ticket {
    /**
     * Gives up the place of a client that has left. A decision that is already on its way is still
     * delivered, and its permit must then be finished. Does nothing after the decision.
     */
    void cancel();
  }
}
