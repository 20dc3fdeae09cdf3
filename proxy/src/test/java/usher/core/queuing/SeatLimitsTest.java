package usher.core.queuing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.testing.Vectors;

class SeatLimitsTest {
  static Stream<JsonNode> vectors() throws IOException {
    return Vectors.read("seat-allocation");
  }

  @ParameterizedTest
  @MethodSource("vectors")
  void sharesOutSeatsAsTheServerDoes(JsonNode vector) {
    List<PriorityLevel> all =
        vector.get("levels").valueStream().map(SeatLimitsTest::level).toList();
    for (JsonNode level : vector.get("levels")) {
      assertThat(SeatLimits.of(level(level), all, vector.get("totalSeats").asInt()))
          .isEqualTo(
              new SeatLimits(
                  level.get("nominal").asInt(),
                  level.get("lower").asInt(),
                  level.get("upper").asInt(),
                  0));
    }
  }

  @Test
  void capsTheWidthOfARequestAtEachStockLevel() {
    List<PriorityLevel> all = Policy.builtIn().levels();

    assertThat(
            all.stream()
                .map(level -> level.name() + " " + SeatLimits.of(level, all, 600).maxSeats()))
        .containsExactly(
            "catch-all 0",
            "exempt 0",
            "global-default 8",
            "leader-election 4",
            "node-high 15",
            "system 12",
            "workload-high 15",
            "workload-low 37");
  }

  private static PriorityLevel level(JsonNode level) {
    JsonNode borrowing = level.get("borrowingLimitPercent");
    return new PriorityLevel(
        level.get("name").asString(),
        false,
        level.get("shares").asInt(),
        level.get("lendablePercent").asInt(),
        borrowing.isNull() ? null : borrowing.asInt(),
        null);
  }
}
