package usher.core.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.testing.Requests.parse;

import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import usher.core.request.Arrival;
import usher.core.request.User;
import usher.core.watch.WatchTracker;
import usher.testing.Vectors;

class FixedEstimatorTest {
  private static final String PODS = "/api/v1/namespaces/a/pods";
  private final FixedEstimator estimator = new FixedEstimator(new WatchTracker());

  static Stream<JsonNode> vectors() throws IOException {
    return Vectors.read("mutating-cost");
  }

  @ParameterizedTest
  @MethodSource("vectors")
  void chargesWritesAsTheServerDoes(JsonNode vector) {
    WorkEstimate cost =
        estimator.estimate(
            parse("PUT", PODS + "/b"),
            vector.get("interested").asInt(),
            vector.get("maxSeats").asInt());

    assertThat(cost.initialSeats()).isEqualTo(vector.get("initialSeats").asInt());
    assertThat(cost.finalSeats()).isEqualTo(vector.get("finalSeats").asInt());
    assertThat(cost.additionalLatencyNanos() / 1_000)
        .isEqualTo(vector.get("additionalLatencyMicros").asLong());
  }

  @ParameterizedTest
  @CsvSource({
    "DELETE, " + PODS,
    "POST, /api/v1/namespaces/a/serviceaccounts/b/token",
    "GET, " + PODS + "?watch&resourceVersion=5"
  })
  void someRequestsAlwaysCostOneSeat(String method, String target) {
    assertThat(estimator.estimate(parse(method, target), 5_000, 10))
        .isEqualTo(WorkEstimate.ONE_SEAT);
  }

  @Test
  void aListCostsTheCapUntilMeasuredAndThenItsAverageSize() {
    assertThat(seats(PODS, 12)).isEqualTo(12);
    assertThat(seats(PODS, 0)).isEqualTo(100);

    see(PODS + "?timeout=5s", 200, 450_000, true);
    assertThat(seats(PODS, 12)).isEqualTo(5);
    assertThat(seats(PODS, 3)).isEqualTo(3);
    see(PODS, 200, 50_000, true);
    assertThat(seats(PODS, 12)).isEqualTo(4);

    assertThat(seats("/api/v1/namespaces/b/pods", 12)).isEqualTo(12);
    assertThat(seats(PODS + "?labelSelector=a", 12)).isEqualTo(12);
  }

  @Test
  void errorsAndCutResponsesTeachNothing() {
    see(PODS, 403, 100, true);
    see(PODS, 200, 100, false);

    assertThat(seats(PODS, 12)).isEqualTo(12);
  }

  private int seats(String target, int cap) {
    return estimator.estimate(parse("GET", target), 0, cap).initialSeats();
  }

  private void see(String target, int status, long bytes, boolean whole) {
    estimator.learn(
        new Arrival(parse("GET", target), User.ANONYMOUS, "", "", "", 0, "", 0),
        new Observation(status, true, bytes, 1, 1, whole, false));
  }
}
