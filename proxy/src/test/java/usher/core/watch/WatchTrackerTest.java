package usher.core.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.testing.Requests.parse;

import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import usher.core.request.RequestInfo;
import usher.testing.Vectors;

class WatchTrackerTest {
  private final WatchTracker tracker = new WatchTracker();

  static Stream<JsonNode> vectors() throws IOException {
    return Vectors.read("watch-interest");
  }

  @ParameterizedTest
  @MethodSource("vectors")
  void countsAsTheServerDoes(JsonNode vector) {
    for (JsonNode group : vector.get("watches")) {
      RequestInfo watch = parse("GET", group.get("target").asString());
      for (int i = 0; watch.isWatch() && i < group.get("count").asInt(); i++) {
        tracker.register(watch);
      }
    }
    RequestInfo request = parse(vector.get("method").asString(), vector.get("target").asString());

    assertThat(tracker.interestedIn(request)).isEqualTo(vector.get("interested").asInt());
  }

  @ParameterizedTest
  @CsvSource({
    "spec.nodeName%3Dn1, 0",
    "spec.nodeName%3D, 1",
    "spec.nodeName!%3Dn1, 1",
    "spec.nodeName%3Dn1&limit=x, 1"
  })
  void leavesOutPodWatchesThatTheServerIndexes(String selector, int counted) {
    tracker.register(parse("GET", "/api/v1/pods?watch=1&fieldSelector=" + selector));

    assertThat(tracker.interestedIn(parse("PUT", "/api/v1/namespaces/a/pods/b")))
        .isEqualTo(counted);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/namespaces/a/secrets?watch&fieldSelector=metadata.name=x, POST, /api/v1/namespaces/a/secrets",
    "/api/v1/secrets?watch&fieldSelector=metadata.name=x, PUT, /api/v1/namespaces/a/secrets/x",
    "/api/v1/namespaces?watch&fieldSelector=metadata.name=x, PUT, /api/v1/namespaces/x",
    "/api/v1/watch/namespaces/x, POST, /api/v1/namespaces"
  })
  void findsWatchesByNameThatTheServerMisses(String watch, String method, String target) {
    tracker.register(parse("GET", watch));
    RequestInfo write = parse(method, target);

    assertThat(tracker.interestedIn(write)).isZero();
    assertThat(tracker.wokenBy(write, "x")).isOne();
    assertThat(tracker.wokenBy(write, "y")).isZero();
  }

  @Test
  void forgetsAWatchOnlyOnce() {
    RequestInfo watch = parse("GET", "/api/v1/watch/nodes/a");
    tracker.register(watch).accept();
    WatchTracker.Registration second = tracker.register(watch);
    second.accept();
    second.close();
    second.close();

    assertThat(tracker.counts()).containsValues(1).hasSize(1);
    assertThat(tracker.acceptedByResource()).containsValues(1).hasSize(1);
  }

  @Test
  void theLastTenthOfTheQuotaIsKeptForModestClients() {
    WatchQuota quota = new WatchQuota(new WatchLimits(5_000, 1_000));

    assertThat(Stream.generate(() -> quota.tryTake("greedy")).limit(2_000).filter(taken -> taken))
        .hasSize(900);
    assertThat(Stream.generate(() -> quota.tryTake("modest")).limit(2_000).filter(taken -> taken))
        .hasSize(100);
    assertThat(quota.tryTake("late")).isFalse();
  }
}
