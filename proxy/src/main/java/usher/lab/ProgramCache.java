package usher.lab;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Programs installed under the user's cache folder.
 *
 * <p>Invariant: an entry is whole or absent. It is built in a scratch folder, under a lock that
 * other processes share, and then renamed into place.
 */
record ProgramCache(Path root) {
  /** A way to get the programs. */
  interface Source {
    /** The name of its folder in the cache. */
    String entry();

    String origin();

    /** Creates {@code prefix}, with the programs in its {@code bin}. */
    void install(Path prefix, Path scratch) throws IOException;
  }

  static ProgramCache of(Map<String, String> environment) {
    Path xdg = Path.of(environment.getOrDefault("XDG_CACHE_HOME", ""));
    Path home = Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")));
    return new ProgramCache((xdg.isAbsolute() ? xdg : home.resolve(".cache")).resolve("usher"));
  }

  Optional<Programs> find(String entry) {
    return Optional.of(inPrefix(root.resolve(entry))).filter(Programs::complete);
  }

  Programs install(Source source, Consumer<String> progress) {
    // A file lock keeps out other processes, but throws on a second thread of this one.
    synchronized (ProgramCache.class) {
      try {
        Files.createDirectories(root);
        try (FileChannel lock = FileChannel.open(root.resolve("install.lock"), CREATE, WRITE)) {
          if (lock.tryLock() == null) {
            progress.accept("Waiting for another install into " + root);
            lock.lock();
          }
          if (find(source.entry()).isEmpty()) {
            progress.accept(
                "Installing etcd, kube-apiserver and kubectl from %s into %s (once only)"
                    .formatted(source.origin(), root));
            build(source);
          }
        }
      } catch (IOException e) {
        throw new LabException("cannot install from " + source.origin() + " into " + root, e);
      }
    }
    return inPrefix(root.resolve(source.entry()));
  }

  private void build(Source source) throws IOException {
    Path partial = root.resolve("partial");
    Workspace.deleteTree(partial);
    try {
      // A new name each time, in case an interrupted installer's own children are still writing.
      Path scratch = Files.createTempDirectory(Files.createDirectories(partial), "");
      Path prefix = scratch.resolve("prefix");
      source.install(prefix, scratch);
      if (!inPrefix(prefix).complete()) {
        throw new LabException(source.origin() + " did not supply all of " + Programs.REQUIRED);
      }
      Path entry = root.resolve(source.entry());
      Workspace.deleteTree(entry);
      Files.move(prefix, entry, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Workspace.deleteTree(partial);
    }
  }

  private static Programs inPrefix(Path prefix) {
    return new Programs(List.of(prefix.resolve("bin")));
  }
}
