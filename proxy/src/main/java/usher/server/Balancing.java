package usher.server;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToDoubleFunction;
import usher.core.admission.FlowControl;
import usher.core.capacity.Capacities;
import usher.core.capacity.ProbeSender;
import usher.files.Poller;
import usher.ops.metrics.Metrics;
import usher.proxy.upstream.ApiClient;
import usher.proxy.upstream.Balancer;
import usher.proxy.upstream.ServerStatus;

/** Tells admission which servers count, and the balancer what each has been found to bear. */
final class Balancing implements AutoCloseable {
  private static final Duration EXCHANGE = Duration.ofMillis(250);
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(10);

  private final Balancer balancer;
  private final CompletableFuture<?> listening;
  private final Poller poller = new Poller("usher-balancing", EXCHANGE);

  /** Probes wait for the listener: only then can usher find that it is its own upstream. */
  Balancing(Balancer balancer, CompletableFuture<?> listening) {
    this.balancer = balancer;
    this.listening = listening;
  }

  List<Capacities.Server> servers() {
    List<Capacities.Server> servers = new ArrayList<>();
    for (ServerStatus server : balancer.status()) {
      if (!server.isDraining()) {
        servers.add(new Capacities.Server(server.url(), probes(server.url()), server.weight()));
      }
    }
    return servers;
  }

  void follow(FlowControl flowControl) {
    poller.repeat(
        () -> {
          for (Capacities.Learned each : flowControl.setServers(servers())) {
            balancer.setCapacity(
                each.name(), each.cheapSeats(), each.costlySeats(), each.delayNanos());
          }
        });
  }

  void addTo(Metrics metrics) {
    byServer(
        metrics,
        "usher_server_weight",
        "From 0, for an API server that gets nothing new, to 1 for its full part.",
        ServerStatus::weight);
    byServer(
        metrics, "usher_server_watches", "Open watches at an API server.", ServerStatus::watches);
    metrics.counter(
        "usher_moved_requests_total", "Requests sent on to another API server.", balancer::moved);
    metrics.counter(
        "usher_rebalanced_watches_total",
        "Watches ended to even out or drain API servers.",
        balancer::ended);
  }

  @Override
  public void close() {
    poller.close();
  }

  private void byServer(
      Metrics metrics, String name, String help, ToDoubleFunction<ServerStatus> value) {
    metrics.gauges(
        name,
        help,
        List.of("server", "zone"),
        sample ->
            balancer
                .status()
                .forEach(s -> sample.accept(List.of(s.url(), s.zone()), value.applyAsDouble(s))));
  }

  private ProbeSender probes(String url) {
    return (target, answer) -> {
      ApiClient server = balancer.clientOf(url);
      if (server == null) {
        answer.accept(0);
        return;
      }
      var unused =
          listening
              .thenCompose(bound -> server.call("GET", target, null, PROBE_TIMEOUT))
              .whenComplete((got, failure) -> answer.accept(got == null ? 0 : got.status()));
    };
  }
}
