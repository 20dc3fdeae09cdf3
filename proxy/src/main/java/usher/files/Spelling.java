package usher.files;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Finds what a misspelt word was meant to be. */
public final class Spelling {
  private static final int MAX_COMPARED = 64;

  private Spelling() {}

  /** Names the nearest choice, or all of them if none is near. */
  public static String advice(String word, List<String> choices) {
    return choices.stream()
        .filter(choice -> isNear(word, choice))
        .min(Comparator.comparingInt(choice -> distance(word, choice)))
        .map(choice -> "did you mean \"" + choice + "\"?")
        .orElse("expected " + (choices.size() > 1 ? "one of " : "") + String.join(", ", choices));
  }

  private static boolean isNear(String word, String choice) {
    return word.length() <= MAX_COMPARED
        && distance(word, choice) <= Math.max(word.length(), choice.length()) / 2;
  }

  /** Levenshtein's, whatever the case. */
  private static int distance(String word, String choice) {
    String a = word.toLowerCase(Locale.ROOT);
    String b = choice.toLowerCase(Locale.ROOT);
    int[] previous = new int[b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      int[] row = new int[b.length() + 1];
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          row[j] = i + j;
        } else {
          int replaced = previous[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
          row[j] = Math.min(replaced, Math.min(previous[j], row[j - 1]) + 1);
        }
      }
      previous = row;
    }
    return previous[b.length()];
  }
}
