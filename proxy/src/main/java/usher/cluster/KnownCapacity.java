package usher.cluster;

import static usher.core.cost.WorkEstimate.CORE_SEATS;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import usher.core.admission.FlowControl;
import usher.core.queuing.adaptive.CapacityStatus;
import usher.proxy.upstream.ApiClient;

/**
 * Starts each server's limits from what is known of it, and keeps what is learned in {@code
 * stateDir}. Run it every so often from one thread, which it may block.
 */
public final class KnownCapacity implements Runnable {
  private static final String NAME = "capacity";
  private static final String CORES = "\ngo_sched_gomaxprocs_threads ";
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final int RETRY_SECONDS = 30;
  private static final int MAX_CORES = 4096;

  private final FlowControl flowControl;
  private final Function<String, @Nullable ApiClient> clients;
  private final ClusterCache cache;
  private final Map<String, Double> remembered = new TreeMap<>();

  /** Servers that are being asked, or have answered. A timer takes out those that failed to. */
  private final Set<String> asked = ConcurrentHashMap.newKeySet();

  public KnownCapacity(
      FlowControl flowControl, Function<String, @Nullable ApiClient> clients, ClusterCache cache) {
    this.flowControl = flowControl;
    this.clients = clients;
    this.cache = cache;
    cache
        .load(NAME, JsonNode::properties)
        .ifPresent(
            stored ->
                stored.forEach(
                    each ->
                        remembered.put(
                            each.getKey(),
                            Math.min(MAX_CORES * CORE_SEATS, each.getValue().asDouble(0)))));
  }

  @Override
  public void run() {
    Map<String, Double> proven =
        flowControl.capacity().map(CapacityStatus::provenSeats).orElse(Map.of());
    asked.retainAll(proven.keySet());
    proven.forEach(
        (server, seats) -> {
          double before = remembered.getOrDefault(server, 0.0);
          if (asked.add(server)) {
            ask(server, before);
          } else if (seats > 0 && Math.abs(seats - before) > before / 4) {
            remembered.put(server, Math.rint(seats));
            remembered.keySet().retainAll(proven.keySet());
            cache.store(NAME, remembered);
          }
        });
  }

  private void ask(String server, double rememberedSeats) {
    ApiClient api = clients.apply(server);
    if (api == null) {
      return;
    }
    var unused =
        api.call("GET", "/metrics", null, TIMEOUT)
            .whenComplete(
                (answer, failure) -> {
                  if (answer == null || answer.status() == 429 || answer.status() >= 500) {
                    CompletableFuture.delayedExecutor(RETRY_SECONDS, TimeUnit.SECONDS)
                        .execute(() -> asked.remove(server));
                  } else {
                    flowControl.beginCapacity(server, cores(answer.body()), rememberedSeats);
                  }
                });
  }

  /** 0 if the text does not say. */
  static int cores(String metrics) {
    Matcher cores = Pattern.compile(CORES + "(\\d{1,4})\n").matcher(metrics);
    return cores.find() ? Math.min(MAX_CORES, Integer.parseInt(cores.group(1))) : 0;
  }
}
