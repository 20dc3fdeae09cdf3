package usher.core.cost;

/** What is known of the time that the server takes apart from a request's own work. */
public interface ServerTiming {
  /** What a request that is no work takes on the idle server. */
  long roundTripNanos();

  /** The present delay beyond that. */
  long delayNanos();

  /** How many lists of unknown size have lately shared each core, and at least 1. */
  double crowding();
}
