package usher.core.capacity;

/** One opinion of how many seats the server can bear. A lane is held to the least of its limits. */
public interface Limit {
  double seats();

  /** Why it stands where it does. */
  Constraint constraint();

  static Limit least(Limit one, Limit other) {
    return other.seats() < one.seats() ? other : one;
  }
}
