package usher.lab;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** Installs from conda-forge. Its Go programs keep working when their prefix is renamed. */
record Conda(Path installer) implements ProgramCache.Source {
  private static final String VERSION = "1.34.3";
  static final String ENTRY = "conda-" + VERSION;

  static Optional<Conda> among(Programs path) {
    return Stream.of("micromamba", "mamba", "conda")
        .flatMap(name -> path.find(name).stream())
        .findFirst()
        .map(Conda::new);
  }

  @Override
  public String entry() {
    return ENTRY;
  }

  @Override
  public String origin() {
    return "conda-forge";
  }

  @Override
  public void install(Path prefix, Path scratch) {
    ProcessBuilder command =
        new ProcessBuilder(
            installer.toString(),
            "create",
            "--yes",
            "--prefix",
            prefix.toString(),
            "--override-channels",
            "--channel",
            "conda-forge",
            "kubernetes-server=" + VERSION,
            "kubernetes-client=" + VERSION,
            "etcd");
    String name = installer.getFileName().toString();
    try (Child child = Child.start(name, command, scratch.resolve("install.log"))) {
      child.awaitSuccess(Duration.ofMinutes(30));
    }
  }
}
