package usher.flows;

import java.util.ArrayList;
import java.util.List;
import usher.cost.Price;
import usher.flows.Tally.Count;

/** One client's requests of one shape. Not thread-safe. */
final class ShapeTally {
  static final int MOST_NAMESPACES = 8;

  final long key;
  final Shape shape;
  final Tally tally;

  /** The latest distinct ones, oldest first. */
  final List<String> namespaces = new ArrayList<>(1);

  String priorityLevel = "";

  ShapeTally(long key, Shape shape, Tally tally) {
    this.key = key;
    this.shape = shape;
    this.tally = tally;
  }

  void sawNamespace(String namespace) {
    String name = Shape.cut(namespace);
    if (!name.isEmpty() && !namespaces.contains(name)) {
      if (namespaces.size() == MOST_NAMESPACES) {
        namespaces.remove(0);
      }
      namespaces.add(name);
    }
  }

  /** Its work, in which a request that is refused or still open counts as the smallest would. */
  long weight() {
    return tally.get(Count.WORK_NANOS)
        + (tally.get(Count.REFUSED) + tally.open()) * Price.SEAT_NANOS;
  }

  ShapeTally copy(long moment) {
    ShapeTally copy = new ShapeTally(key, shape, tally.copy(moment));
    copy.namespaces.addAll(namespaces);
    copy.priorityLevel = priorityLevel;
    return copy;
  }

  void absorb(ShapeTally other) {
    tally.absorb(other.tally);
    other.namespaces.forEach(this::sawNamespace);
  }
}
