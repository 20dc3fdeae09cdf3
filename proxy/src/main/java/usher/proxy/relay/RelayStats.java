package usher.proxy.relay;

/**
 * What the relay holds now, and what it has counted since it started.
 *
 * @param heldBodyBytes of requests that have no response yet, their heads included
 */
public record RelayStats(
    int connections,
    int exchanges,
    int tunnels,
    long heldBodyBytes,
    long malformedRequests,
    long stalledReaders,
    long tokenReviews) {}
