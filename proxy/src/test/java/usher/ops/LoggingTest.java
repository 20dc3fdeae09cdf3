package usher.ops;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class LoggingTest {
  @Test
  void aLogThatNobodyReadsStopsNothingAndTextStaysOnItsLine() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process chatter =
        new ProcessBuilder(
                java, "-cp", System.getProperty("java.class.path"), Chatter.class.getName())
            .start();
    try (BufferedReader log = chatter.errorReader()) {
      assertThat(chatter.waitFor(60, TimeUnit.SECONDS)).isTrue();
      assertThat(log.lines().filter(line -> line.contains("WARN")).findFirst().orElseThrow())
          .endsWith("Z WARN  user a\\u000aERROR \\u001b[2J$1 0");
    } finally {
      chatter.destroyForcibly();
    }
  }

  /** Logs far more than a pipe and the queue can hold. */
  static final class Chatter {
    public static void main(String[] args) {
      Logger log = LoggerFactory.getLogger(Chatter.class);
      for (int i = 0; i < 50_000; i++) {
        log.warn("user {} {}", "a\nERROR \u001b[2J$1", i);
      }
    }
  }
}
