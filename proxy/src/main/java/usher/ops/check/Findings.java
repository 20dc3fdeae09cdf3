package usher.ops.check;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.ArrayList;
import java.util.List;

/** What a check has found so far. */
public final class Findings {
  /** From the least grave to the gravest. */
  public enum Severity {
    OK,
    WARNING,
    /** The server cannot be reached, or does not allow something. */
    FAILURE,
    /** The settings, or a file that they name, are wrong. */
    MISTAKE;

    @JsonValue
    public String label() {
      return this == OK ? "ok" : this == WARNING ? "warning" : "error";
    }
  }

  /**
   * One result.
   *
   * @param remedy empty if there is nothing to do, or the message says it
   */
  public record Finding(Severity result, String subject, String message, String remedy) {}

  private final List<Finding> all = new ArrayList<>();

  public List<Finding> all() {
    return List.copyOf(all);
  }

  public void mistake(String subject, String message, String remedy) {
    all.add(new Finding(Severity.MISTAKE, subject, message, remedy));
  }

  void failure(String subject, String message, String remedy) {
    all.add(new Finding(Severity.FAILURE, subject, message, remedy));
  }

  void warning(String subject, String message, String remedy) {
    all.add(new Finding(Severity.WARNING, subject, message, remedy));
  }

  void ok(String subject, String message) {
    all.add(new Finding(Severity.OK, subject, message, ""));
  }
}
