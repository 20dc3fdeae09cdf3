package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import usher.lab.UsherProcess;
import usher.lab.Workspace;

/** The packaged jar, copied to a folder where nothing else of the project is. */
final class Jar {
  private static final Path COPY = copy();

  private Jar() {}

  static List<String> command(String... jvmFlags) {
    // These runs are too short for the optimizing compiler to earn back the cores that it takes.
    return UsherProcess.launcher(COPY, "-XX:TieredStopAtLevel=1 " + String.join(" ", jvmFlags));
  }

  static ProcessBuilder usher(String... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(new ArrayList<>(command())).directory(COPY.getParent().toFile());
    builder.command().addAll(List.of(arguments));
    return builder;
  }

  /** The release archive, where the build left it. */
  static Path archive() {
    return built().resolveSibling("usher-" + System.getProperty("usher.version") + ".tar.gz");
  }

  private static Path built() {
    return Path.of(System.getProperty("usher.jar", "target/usher.jar"));
  }

  private static Path copy() {
    Path built = built();
    assertThat(built).as("the jar that `mvn package` builds").exists();
    try {
      return Files.copy(built, Workspace.create().file("usher.jar"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
