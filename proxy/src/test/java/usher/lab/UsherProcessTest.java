package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class UsherProcessTest {
  @Test
  void measuresUsherWithTheJvmFlagsThatTheLauncherGivesIt() {
    assertThat(Path.of("src/main/sh/usher"))
        .content()
        .containsPattern(
            "serve\\)\\s+(#.*\\s+)*" + Pattern.quote("flags='" + UsherProcess.JVM_FLAGS + "'"));
  }
}
