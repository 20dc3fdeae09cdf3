package usher.server;

import usher.ops.metrics.Metrics;
import usher.proxy.relay.Relay;
import usher.proxy.upstream.Upstream;

/** Shows the data path's own counts as metrics. */
final class RelayMetrics {
  private RelayMetrics() {}

  static void register(Metrics metrics, Relay relay, Upstream upstream) {
    metrics.gauge(
        "usher_client_connections",
        "Open connections from clients.",
        () -> relay.stats().connections());
    metrics.gauge(
        "usher_open_requests",
        "Requests being queued or relayed, watches included.",
        () -> relay.stats().exchanges());
    metrics.gauge(
        "usher_open_tunnels",
        "Upgraded connections, as for exec and port-forward.",
        () -> relay.stats().tunnels());
    metrics.gauge(
        "usher_held_body_bytes",
        "Request bodies held for waiting requests.",
        () -> relay.stats().heldBodyBytes());
    metrics.counter(
        "usher_malformed_requests_total",
        "Requests refused as malformed.",
        () -> relay.stats().malformedRequests());
    metrics.counter(
        "usher_stalled_readers_total",
        "Responses ended because the client stopped reading.",
        () -> relay.stats().stalledReaders());
    metrics.counter(
        "usher_token_reviews_total",
        "Token reviews sent to the API server.",
        () -> relay.stats().tokenReviews());
    metrics.gauge(
        "usher_upstream_connections", "Open connections to the API server.", upstream::connections);
    metrics.gauge(
        "usher_upstream_available",
        "0 while every server's circuit breaker is open, else 1.",
        () -> upstream.available() ? 1 : 0);
    metrics.followRefusals(() -> relay.stats().refusals());
  }
}
