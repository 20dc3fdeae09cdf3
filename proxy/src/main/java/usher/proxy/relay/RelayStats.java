package usher.proxy.relay;

import java.util.Map;
import usher.core.request.Reason;

/**
 * What the relay holds now, and what it has counted since it started.
 *
 * @param heldBodyBytes of requests that have no response yet, their heads included
 * @param refusals those made by the relay itself, not by admission
 */
public record RelayStats(
    int connections,
    int exchanges,
    int tunnels,
    long heldBodyBytes,
    Map<Reason, Long> refusals,
    long malformedRequests,
    long stalledReaders,
    long tokenReviews) {}
