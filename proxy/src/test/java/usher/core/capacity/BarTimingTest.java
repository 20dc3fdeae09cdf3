package usher.core.capacity;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.core.cost.WorkEstimate.CORE_SEATS;

import org.junit.jupiter.api.Test;

class BarTimingTest {
  private static final long SAMPLE_NANOS = 50_000_000;
  private static final LatencySample BESIDE_ANOTHER =
      new LatencySample(
          1,
          LatencySample.Ending.COMPARABLE,
          1_000_000,
          SAMPLE_NANOS,
          CORE_SEATS,
          SecondList.SEATS);

  @Test
  void aListThatStartsBeforeTheBarAppliesDoesNotCountAsAlone() {
    SecondList second = new SecondList();
    for (int sample = 0; sample < 4; sample++) {
      second.judge(BESIDE_ANOTHER, 2, 0);
    }
    assertThat(second.isBarred()).isTrue();

    assertThat(second.wasBarredDuring(BESIDE_ANOTHER, SAMPLE_NANOS + 1)).isFalse();
    assertThat(second.wasBarredDuring(BESIDE_ANOTHER, SAMPLE_NANOS + Capacity.STEP_NANOS)).isTrue();
  }
}
