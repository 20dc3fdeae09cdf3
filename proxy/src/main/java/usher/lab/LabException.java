package usher.lab;

import java.io.IOException;

/** The lab cannot go on. The message names the cause, and is fit to show as it is. */
public final class LabException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Something that may block or fail. */
  public interface Step<T> {
    T run() throws IOException, InterruptedException;
  }

  public LabException(String message) {
    super(message);
  }

  public LabException(String message, Throwable cause) {
    super(message + ": " + describe(cause), cause);
  }

  /** Takes the step, and if it fails says {@code failure} and why. */
  public static <T> T orFail(String failure, Step<T> step) {
    try {
      return step.run();
    } catch (IOException e) {
      throw new LabException(failure, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LabException("interrupted");
    }
  }

  private static String describe(Throwable cause) {
    return cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
  }
}
