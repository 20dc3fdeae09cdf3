package usher.core.time;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a task's failure and goes on, where an executor would silently never run it again. */
public final class Guarded {
  private static final Logger log = LoggerFactory.getLogger(Guarded.class);

  private Guarded() {}

  public static Runnable task(String what, Runnable task) {
    return () -> run(what, task);
  }

  /**
   * Returns false if it failed. Errors count too: running out of direct memory is one, and passes.
   */
  public static boolean run(String what, Runnable task) {
    try {
      task.run();
      return true;
    } catch (RuntimeException | Error e) {
      log.error("{} failed", what, e);
      return false;
    }
  }
}
