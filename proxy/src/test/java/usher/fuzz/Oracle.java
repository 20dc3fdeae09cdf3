package usher.fuzz;

import java.util.Objects;

/** Assertions for fuzz targets, which AssertJ's would slow severalfold. */
public final class Oracle {
  private Oracle() {}

  public static void same(Object actual, Object expected, String claim, Object input) {
    if (!Objects.equals(actual, expected)) {
      throw new AssertionError(
          claim + ": expected <" + expected + "> but got <" + actual + "> for <" + input + ">");
    }
  }

  public static void holds(boolean condition, String claim, Object input) {
    same(condition, true, claim, input);
  }
}
