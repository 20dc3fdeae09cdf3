package usher.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.lab.LabException.orFail;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Where etcd, kube-apiserver and kubectl are: the first of {@code folders} that holds each. */
public record Programs(List<Path> folders) {
  static final List<String> REQUIRED = List.of("etcd", "kube-apiserver", "kubectl");

  public Programs {
    folders = List.copyOf(folders);
  }

  /**
   * Looks in {@code KUBEBUILDER_ASSETS} and {@code PATH}, then in the user's cache. Failing that,
   * installs into the cache from conda-forge, or else from the Kubernetes project's envtest
   * archive.
   */
  public static Programs locate(Consumer<String> progress) {
    return locate(System.getenv(), Envtest.published(), progress);
  }

  static Programs locate(
      Map<String, String> environment, Optional<Envtest> envtest, Consumer<String> progress) {
    Programs own = on(environment, "KUBEBUILDER_ASSETS", "PATH");
    if (own.complete() && !own.hasOldEtcd()) {
      return own;
    }
    ProgramCache cache = ProgramCache.of(environment);
    Optional<Programs> cached = cache.find(Conda.ENTRY).or(() -> cache.find(Envtest.ENTRY));
    if (cached.isPresent()) {
      return cached.get();
    }
    List<ProgramCache.Source> sources = new ArrayList<>();
    Conda.among(on(environment, "PATH")).ifPresent(sources::add);
    envtest.ifPresent(sources::add);
    List<String> failures = new ArrayList<>();
    for (ProgramCache.Source source : sources) {
      try {
        return cache.install(source, progress);
      } catch (LabException e) {
        failures.add(" (" + e.getMessage() + ")");
      }
    }
    throw new LabException(
        "cannot get etcd 3.5 or later, kube-apiserver and kubectl"
            + String.join("", failures)
            + "; put them on PATH, or in a folder named by KUBEBUILDER_ASSETS");
  }

  /** Any program of these folders, such as kube-scheduler, which only some sources bring. */
  public Optional<Path> find(String name) {
    return folders.stream()
        .map(folder -> folder.resolve(name))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  public Path get(String name) {
    return find(name).orElseThrow(() -> new LabException("cannot find " + name));
  }

  boolean complete() {
    return REQUIRED.stream().allMatch(name -> find(name).isPresent());
  }

  /** Before 3.5 it cannot serve streaming lists, and the server reads it for every list. */
  private boolean hasOldEtcd() {
    ProcessBuilder etcd = new ProcessBuilder(get("etcd").toString(), "--version");
    byte[] printed = orFail("cannot run etcd", () -> etcd.start().getInputStream().readAllBytes());
    return new String(printed, UTF_8).matches("(?s)etcd Version: 3\\.[0-4]\\..*");
  }

  private static Programs on(Map<String, String> environment, String... variables) {
    return new Programs(
        Arrays.stream(variables)
            .map(variable -> environment.getOrDefault(variable, ""))
            .flatMap(value -> Arrays.stream(value.split(File.pathSeparator)))
            .filter(folder -> !folder.isEmpty())
            .map(folder -> Path.of(folder).toAbsolutePath())
            .toList());
  }
}
