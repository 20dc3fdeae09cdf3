package usher.comparison;

import java.util.Locale;

/** Prints each row as soon as it is measured. */
final class Table {
  private Table() {}

  static void printHeading() {
    System.out.printf("%-52s %10s %10s %7s%n", "", "usher", "the other", "ratio");
  }

  static void print(String what, double usher, double other) {
    System.out.printf(
        Locale.ROOT, "%-52s %10.2f %10.2f %7.2f%n", what, usher, other, usher / other);
  }
}
