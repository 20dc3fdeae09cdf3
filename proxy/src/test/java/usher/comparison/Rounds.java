package usher.comparison;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** How often and for how long each side is measured. */
record Rounds(int count, Duration each, Duration warmUp) {
  /** For each side, its results. The order flips each round, so that drift favours none. */
  <S, R> List<List<R>> alternate(List<S> sides, Function<S, R> round) {
    List<List<R>> results = sides.stream().<List<R>>map(side -> new ArrayList<>()).toList();
    for (int i = 0; i < count; i++) {
      for (int turn = 0; turn < sides.size(); turn++) {
        int side = i % 2 == 0 ? turn : sides.size() - 1 - turn;
        results.get(side).add(round.apply(sides.get(side)));
      }
    }
    return results;
  }

  static <R> double median(List<R> results, ToDoubleFunction<R> figure) {
    double[] sorted = results.stream().mapToDouble(figure).sorted().toArray();
    return IntStream.of((sorted.length - 1) / 2, sorted.length / 2)
        .mapToDouble(middle -> sorted[middle])
        .average()
        .orElseThrow();
  }
}
