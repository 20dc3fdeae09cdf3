package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class UsherProcessTest {
  @Test
  void measuresUsherWithTheJvmFlagsThatTheLauncherGivesIt() {
    assertThat(Path.of("src/main/sh/usher"))
        .content()
        .contains("flags='" + UsherProcess.JVM_FLAGS + "'");
  }
}
