package usher.lab;

import static usher.lab.LabException.orFail;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A private temporary folder, removed when it is closed or the JVM exits. */
public final class Workspace implements Cleanup.Resource {
  private final Path directory;

  private Workspace() throws IOException {
    directory = Files.createTempDirectory("usher-lab-");
  }

  public static Workspace create() {
    return Cleanup.track("cannot make a temporary folder", Workspace::new);
  }

  public Path directory() {
    return directory;
  }

  public Path file(String name) {
    return directory.resolve(name);
  }

  public Path write(String name, String text) {
    return orFail("cannot write " + file(name), () -> Files.writeString(file(name), text));
  }

  public String read(String name) {
    return orFail("cannot read " + file(name), () -> Files.readString(file(name)));
  }

  @Override
  public synchronized void close() {
    deleteTree(directory);
    Cleanup.forget(this);
  }

  /** Removes as much as it can: a leftover file is no reason to fail. */
  static void deleteTree(Path root) {
    try (Stream<Path> paths = Files.walk(root)) {
      paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException | UncheckedIOException alreadyGone) {
      return;
    }
  }
}
