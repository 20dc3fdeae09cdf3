package usher.lab;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Installs Kubernetes from conda-forge, whose Go programs keep working when their prefix is
 * renamed. Its etcd is 3.4, too old for streaming lists, so that comes from Debian.
 */
record Conda(Path installer, Programs path) implements ProgramCache.Source {
  private static final String VERSION = "1.34.3";
  static final String ENTRY = "conda-" + VERSION + "-etcd-3.5";

  static Optional<Conda> among(Programs path) {
    return Stream.of("micromamba", "mamba", "conda")
        .flatMap(name -> path.find(name).stream())
        .findFirst()
        .filter(installer -> path.find("apt-get").isPresent())
        .map(installer -> new Conda(installer, path));
  }

  @Override
  public String entry() {
    return ENTRY;
  }

  @Override
  public String origin() {
    return "conda-forge and Debian";
  }

  @Override
  public void install(Path prefix, Path scratch) throws IOException {
    Path etcd = fetchEtcd(Files.createDirectory(scratch.resolve("etcd")));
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
            "kubernetes-client=" + VERSION);
    String name = installer.getFileName().toString();
    try (Child child = Child.start(name, command, scratch.resolve("install.log"))) {
      child.awaitSuccess(Duration.ofMinutes(30));
    }
    Files.move(etcd, Files.createDirectories(prefix.resolve("bin")).resolve("etcd"));
  }

  private Path fetchEtcd(Path folder) throws IOException {
    try (InputStream script =
        Objects.requireNonNull(Conda.class.getResourceAsStream("debian-etcd"))) {
      Files.copy(script, folder.resolve("fetch"));
    }
    ProcessBuilder command = new ProcessBuilder("/bin/sh", "fetch").directory(folder.toFile());
    command
        .environment()
        .put(
            "PATH",
            path.folders().stream()
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator)));
    try (Child child = Child.start("apt-get", command, folder.resolve("fetch.log"))) {
      child.awaitSuccess(Duration.ofMinutes(10));
    }
    return folder.resolve("etcd");
  }
}
