package usher.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import usher.config.RunningUsher;
import usher.config.Settings;
import usher.files.BadInputException;

/** Picks, among the ushers that run with one {@code stateDir}, the one that a command means. */
final class Instances {
  private Instances() {}

  /**
   * Narrows the eligible by each hint in turn, passing over a hint that fits none.
   *
   * @param flag the command's flag for naming one outright
   */
  static Optional<RunningUsher> choose(
      Settings settings,
      String flag,
      Predicate<RunningUsher> eligible,
      List<Predicate<RunningUsher>> hints)
      throws IOException {
    List<RunningUsher> candidates =
        RunningUsher.all(settings.stateDir()).stream().filter(eligible).toList();
    for (Predicate<RunningUsher> hint : hints) {
      if (candidates.stream().anyMatch(hint)) {
        candidates = candidates.stream().filter(hint).toList();
      }
    }
    if (candidates.size() > 1) {
      List<String> described =
          candidates.stream()
              .map(usher -> usher.listen() + " with admin " + usher.admin())
              .sorted()
              .toList();
      throw new BadInputException(
          "several ushers are running ("
              + String.join(", ", described)
              + "); choose one with "
              + flag);
    }
    return candidates.stream().findFirst();
  }
}
