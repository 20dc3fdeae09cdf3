package usher.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class FrameBudgetTest {
  private long now = Long.MAX_VALUE - 5;
  private final FrameBudget budget = new FrameBudget(() -> now);

  @Test
  void theRateIsRenewedEveryTenSecondsAndNotSavedUp() {
    assertThat(framesLeft()).isEqualTo(FrameBudget.MAX_UNEARNED);
    now += Duration.ofSeconds(10).toNanos() - 1;
    assertThat(framesLeft()).isZero();
    now++;
    assertThat(framesLeft()).isEqualTo(FrameBudget.MAX_UNEARNED);
    now += Duration.ofHours(1).toNanos();
    assertThat(framesLeft()).isEqualTo(FrameBudget.MAX_UNEARNED);
  }

  @Test
  void whatIsEarnedHasACeiling() {
    for (int i = 0; i < 10_000; i++) {
      budget.dataSent(1 << 20);
    }
    assertThat(framesLeft()).isEqualTo(FrameBudget.MAX_SAVED + FrameBudget.MAX_UNEARNED);
  }

  private int framesLeft() {
    int frames = 0;
    while (frames < 4 * FrameBudget.MAX_SAVED && budget.charge()) {
      frames++;
    }
    return frames;
  }
}
