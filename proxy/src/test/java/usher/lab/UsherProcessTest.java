package usher.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UsherProcessTest {
  @Test
  void measuresUsherWithTheJvmFlagsThatTheLauncherGivesIt() throws IOException {
    String launcher = Files.readString(Path.of("src/main/sh/usher"));
    String forServe = launcher.substring(launcher.indexOf("serve)"), launcher.indexOf("if grep"));
    Stream<String> flags =
        Pattern.compile("(?<=[' ])-[XD][^'\"\\s]+")
            .matcher(forServe)
            .results()
            .map(MatchResult::group);

    assertThat(flags).containsExactly(UsherProcess.JVM_FLAGS.split(" "));
  }
}
