package usher.capacity;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.cost.Price.CORE_SEATS;

import org.junit.jupiter.api.Test;

class BarTimingTest {
  private static final long LAP_NANOS = 50_000_000;
  private static final Lap BESIDE_ANOTHER =
      new Lap(1, Lap.Ending.COMPARABLE, 1_000_000, LAP_NANOS, CORE_SEATS, SecondList.SEATS);

  @Test
  void aListThatStartsBeforeTheBarAppliesDoesNotCountAsAlone() {
    SecondList second = new SecondList();
    for (int lap = 0; lap < 4; lap++) {
      second.judge(BESIDE_ANOTHER, 2, 0);
    }
    assertThat(second.isBarred()).isTrue();

    assertThat(second.wasBarredDuring(BESIDE_ANOTHER, LAP_NANOS + 1)).isFalse();
    assertThat(second.wasBarredDuring(BESIDE_ANOTHER, LAP_NANOS + Capacity.STEP_NANOS)).isTrue();
  }
}
