package usher.lab.storm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import usher.lab.load.Sample;

class LatencyTest {
  @Test
  void failedAndUnfinishedRequestsCountInThePercentiles() {
    List<Sample> samples = new ArrayList<>();
    samples.add(new Sample(0, 9_000_000_000L, false, 3, 2, null));
    samples.add(new Sample(0, 5_000_000_000L, true, 1, 0, "status 504"));
    for (long millis = 1; millis <= 98; millis++) {
      samples.add(new Sample(0, millis * 1_000_000, true, 0, 0, null));
    }

    assertThat(Latency.of(samples))
        .isEqualTo(new Latency(100, 50, 90, 5000, 9000, 1, 4, 2, 1, Map.of("status 504", 1L)));
  }
}
