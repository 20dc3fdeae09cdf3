package usher.server;

import java.util.List;
import java.util.function.ToDoubleFunction;
import usher.ops.metrics.Metrics;
import usher.proxy.relay.Relay;
import usher.proxy.upstream.Balancer;
import usher.proxy.upstream.ServerStatus;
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
    Balancer balancer = upstream.balancer();
    byServer(
        metrics,
        balancer,
        "usher_server_weight",
        "From 0, for an API server that gets nothing new, to 1 for its full part.",
        ServerStatus::weight);
    byServer(
        metrics,
        balancer,
        "usher_server_watches",
        "Open watches at an API server.",
        ServerStatus::watches);
    metrics.counter(
        "usher_moved_requests_total", "Requests retried on another API server.", balancer::retries);
    metrics.counter(
        "usher_rebalanced_watches_total",
        "Watches ended to even out or drain API servers.",
        balancer::ended);
  }

  private static void byServer(
      Metrics metrics,
      Balancer balancer,
      String name,
      String help,
      ToDoubleFunction<ServerStatus> value) {
    metrics.gauges(
        name,
        help,
        List.of("server", "zone"),
        sample ->
            balancer
                .status()
                .forEach(s -> sample.accept(List.of(s.url(), s.zone()), value.applyAsDouble(s))));
  }
}
