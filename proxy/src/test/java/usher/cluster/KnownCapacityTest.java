package usher.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KnownCapacityTest {
  @Test
  void theCoresAreReadFromTheSampleAndNotFromItsHelp() {
    String metrics =
        "# HELP go_sched_gomaxprocs_threads 7\n# TYPE go_sched_gomaxprocs_threads gauge\ngo_sched_gomaxprocs_threads 64\n";

    assertThat(KnownCapacity.cores(metrics)).isEqualTo(64);
    assertThat(KnownCapacity.cores("{\"kind\":\"Status\",\"code\":403}")).isZero();
  }
}
