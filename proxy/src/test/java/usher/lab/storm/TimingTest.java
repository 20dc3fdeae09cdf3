package usher.lab.storm;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimingTest {
  @ParameterizedTest
  @CsvSource({"30, 0, 8", "30, 3, 5", "30, 8, 0", "30, 11, 7", "12, 3, 0"})
  void everyLongRunMeetsTheServersLendingAlike(int storm, int serverAge, int wait) {
    assertThat(new Timing(storm).leadIn(Duration.ofSeconds(serverAge))).hasSeconds(wait);
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "12, 2", "19, 3", "20, 13", "100, 13"})
  void aLongRunWarmsUpForAWholeLendingPeriodMore(int storm, int warmUp) {
    assertThat(new Timing(storm).warmUp()).hasSeconds(warmUp);
  }
}
