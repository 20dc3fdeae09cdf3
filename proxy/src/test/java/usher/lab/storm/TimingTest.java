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
}
