package usher.cli;

import java.util.Map;

/**
 * For tests of other packages that run a command many times, where a JVM for each would be most of
 * the cost.
 */
public final class InProcess {
  private InProcess() {}

  /** Returns the standard output, whatever the status. */
  public static String usher(Map<String, String> environment, String... arguments) {
    return Run.of(environment, arguments).out();
  }
}
