package usher.proxy.upstream;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Asks one server whether it is ready. Answers come on the home loop; any thread may read. */
final class Readiness {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /** A busy server is slow, and taking it out would only make the others busier. */
  private static final int TIME_OUTS_BORNE = 2;

  /** Any list read from storage tells the present revision, and usher may read this one. */
  private static final String REVISION =
      "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?limit=1";

  private final ApiClient server;
  private final LongSupplier clock;
  private volatile boolean ready;
  private volatile boolean asking;
  private volatile String version = "";
  private volatile long oldestResourceVersion;
  private boolean described;
  private boolean mayHaveRestarted;
  private int timeOuts;

  /** A server that is presumed ready is one that was there when usher started. */
  Readiness(ApiClient server, LongSupplier clock, boolean presumedReady) {
    this.server = server;
    this.clock = clock;
    this.ready = presumedReady;
    this.mayHaveRestarted = !presumedReady;
  }

  boolean isReady() {
    return ready;
  }

  String version() {
    return version;
  }

  /** The revision at its last start, from which its watch cache begins; 0 if that is not known. */
  long oldestResourceVersion() {
    return oldestResourceVersion;
  }

  /** Does nothing while the last check is unanswered. */
  void check() {
    if (asking) {
      return;
    }
    asking = true;
    long askedAt = clock.getAsLong();
    var unused =
        server
            .call("GET", "/readyz", null, TIMEOUT)
            .handle((answer, failure) -> answered(answer, clock.getAsLong() - askedAt))
            .thenCompose(described -> described)
            .whenComplete((done, failure) -> asking = false);
  }

  private CompletableFuture<?> answered(ApiClient.@Nullable Response answer, long nanos) {
    boolean timedOut = answer == null && nanos >= TIMEOUT.toNanos();
    timeOuts = timedOut ? timeOuts + 1 : 0;
    // A gateway that hides /readyz says nothing against the server behind it.
    if (answer != null && answer.status() < 500 && answer.status() != 429) {
      return described ? CompletableFuture.completedFuture(null) : describe();
    }
    if (!timedOut || timeOuts > TIME_OUTS_BORNE) {
      ready = false;
      described = false;
      mayHaveRestarted |= answer == null;
    }
    return CompletableFuture.completedFuture(null);
  }

  private CompletableFuture<?> describe() {
    CompletableFuture<String> revision =
        mayHaveRestarted
            ? field(REVISION, "/metadata/resourceVersion").exceptionally(failure -> "")
            : CompletableFuture.completedFuture("");
    return field("/version", "/gitVersion")
        .thenAcceptBoth(
            revision,
            (gitVersion, current) -> {
              version = gitVersion;
              if (current.matches("[0-9]{1,18}")) {
                oldestResourceVersion = Long.parseLong(current);
              }
              mayHaveRestarted = false;
              described = true;
              ready = true;
            });
  }

  private CompletableFuture<String> field(String target, String pointer) {
    return server
        .call("GET", target, null, TIMEOUT)
        .thenApply(
            answer -> {
              try {
                return JsonMapper.shared().readTree(answer.body()).at(pointer).asString("");
              } catch (JacksonException notJson) {
                return "";
              }
            });
  }
}
