package usher.files;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The files that one load has read, to tell later whether any has changed. It compares contents:
 * times and file events miss symlink swaps, and writes within one tick of the clock.
 */
public final class Snapshot {
  private final Map<Path, Optional<String>> files = new HashMap<>();

  /** A pipe, as in {@code --kubeconfig <(...)}, can be read only once. */
  private final Map<Path, String> pipes = new HashMap<>();

  public String read(Path file) throws BadInputException {
    String known = files.getOrDefault(file, Optional.empty()).orElse(pipes.get(file));
    if (known != null) {
      return known;
    }
    files.put(file, Optional.empty());
    String text = TextFiles.read(file);
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      files.remove(file);
      pipes.put(file, text);
    } else {
      files.put(file, Optional.of(text));
    }
    return text;
  }

  /** Also notes a missing file, so that its arrival counts as a change. */
  public boolean exists(Path file) {
    boolean exists = pipes.containsKey(file) || Files.exists(file);
    if (!exists) {
      files.put(file, Optional.empty());
    }
    return exists;
  }

  /** The same files as they are now. */
  Snapshot again() {
    Snapshot now = new Snapshot();
    now.pipes.putAll(pipes);
    for (Path file : files.keySet()) {
      try {
        now.read(file);
      } catch (BadInputException e) {
        // Noted as unreadable. The load that follows a change will say why.
      }
    }
    return now;
  }

  boolean sameAs(Snapshot other) {
    return files.equals(other.files);
  }
}
