package usher.core.queuing.adaptive;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import usher.core.cost.WorkEstimate;
import usher.core.policy.Flow;
import usher.core.policy.Policy;
import usher.core.policy.PriorityLevel;
import usher.core.queuing.SeatLimits;

class LaneTest {
  private static final long MS = 1_000_000;

  private final Lane lane = new Lane(LaneName.COSTLY, 4, 0, 0);

  @ParameterizedTest
  @CsvSource({"120, 80", "30000, 300"})
  void aListThatOnlyPartlyFitsStartsOutOfStepWithTheLast(long workMillis, long spacingMillis) {
    lane.setLimit(24);
    lane.occupy(list(workMillis));

    lane.catchUp((spacingMillis - 1) * MS);
    assertThat(lane.fits(list(workMillis))).isFalse();
    lane.catchUp((spacingMillis + 1) * MS);
    assertThat(lane.fits(list(workMillis))).isTrue();
  }

  @Test
  void aListThatWhollyFitsStartsAtOnce() {
    lane.setLimit(32);
    lane.occupy(list(120));

    assertThat(lane.fits(list(120))).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"16, 0, false", "24, 0, true", "16, 100, true"})
  void aBacklogWaitsOnTimeOnlyWithSeatsToSpareOrAGuaranteedPace(
      double limit, double guaranteedPace, boolean waitsOnTime) {
    Lane busy = new Lane(LaneName.COSTLY, 4, guaranteedPace, 0);
    busy.setLimit(limit);
    busy.occupy(list(120));
    assertThat(busy.waitsOnTime()).isFalse();

    busy.add(list(120));
    assertThat(busy.waitsOnTime()).isEqualTo(waitsOnTime);
  }

  private static AdaptiveJob list(long workMillis) {
    List<PriorityLevel> all = Policy.builtIn().levels();
    PriorityLevel config = all.stream().filter(level -> !level.exempt()).findFirst().orElseThrow();
    return new AdaptiveJob(
        new AdaptiveLevel(config, SeatLimits.of(config, all, AdaptiveLevel.POLICY_SEATS), 0),
        new AdaptiveJob.Owner(new Flow("schema", "alice", config.name()), "alice", "token", 1, 1),
        false,
        cap -> new WorkEstimate(WorkEstimate.CORE_SEATS, 0, 0, workMillis * MS, 5_000_000, true),
        null);
  }
}
