package usher.core.queuing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryAdviceTest {
  private static final long SECOND = 1_000_000_000;

  @Test
  void doublesWhileRefusalsKeepComingAndThenStepsDown() {
    RetryAdvice advice = new RetryAdvice(0);
    List<Integer> bySecond = new ArrayList<>();
    for (int second = 0; second < 70; second++) {
      advice.refuse(second * SECOND);
      advice.refuse(second * SECOND);
      bySecond.add(advice.refuse(second * SECOND));
    }

    assertThat(bySecond).startsWith(1, 2, 2, 4, 4, 4, 4, 8).endsWith(32);
    assertThat(advice.refuse(500 * SECOND)).isEqualTo(31);
    assertThat(advice.refuse(501 * SECOND)).isEqualTo(30);
  }
}
