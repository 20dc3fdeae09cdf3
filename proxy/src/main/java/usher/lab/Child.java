package usher.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.lab.LabException.orFail;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A child process that cannot outlive this JVM, with its output in a log file.
 *
 * <p>A shutdown hook covers a normal exit and Ctrl-C. For {@code kill -9} there is a guard: a shell
 * that waits for its pipe from this JVM to close, then kills the child.
 */
public final class Child implements Cleanup.Resource {
  private static final String GUARD = "trap '' INT HUP TERM; read -r _; kill -9 \"$1\"";
  private static final Duration POLL = Duration.ofMillis(50);

  private final String name;
  private final Path log;
  private final Process process;
  private final Process guard;

  private Child(String name, ProcessBuilder builder, Path log) throws IOException {
    this.name = name;
    this.log = log;
    process =
        builder.redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile())).start();
    try {
      process.getOutputStream().close();
      guard =
          new ProcessBuilder("/bin/sh", "-c", GUARD, "usher-lab", Long.toString(process.pid()))
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      process.destroyForcibly();
      throw e;
    }
    // Once the child is gone, its id may become another process's.
    process.onExit().thenRun(this::dismissGuard);
  }

  public static Child start(String name, ProcessBuilder builder, Path log) {
    return Cleanup.track("cannot start " + name, () -> new Child(name, builder, log));
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public Path log() {
    return log;
  }

  /** Waits for {@code ready}, and fails with the end of the log if the process ends first. */
  public void awaitReady(Duration limit, BooleanSupplier ready) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!ready.getAsBoolean()) {
      if (endsWithin(POLL)) {
        throw ended();
      }
      if (System.nanoTime() - deadline > 0) {
        throw new LabException(
            name + " was not ready after " + limit.toSeconds() + " s: " + lastLogLine());
      }
    }
  }

  /** Waits for the process to end, and fails unless its status is 0. */
  public void awaitSuccess(Duration limit) {
    if (awaitExit(limit) != 0) {
      throw ended();
    }
  }

  /** Waits for the process to end, and returns its status. */
  public int awaitExit(Duration limit) {
    if (!endsWithin(limit)) {
      throw new LabException(name + " did not end within " + limit.toSeconds() + " s");
    }
    return process.exitValue();
  }

  /** Waits for as long as a process that should keep running does, then fails. */
  public void awaitEnd() {
    process.onExit().join();
    throw ended();
  }

  /** Fails if the process has ended. */
  public void requireAlive() {
    if (!process.isAlive()) {
      throw ended();
    }
  }

  /**
   * Sends a signal by its name, such as {
   *
   * <p>/** Kills the process and waits until it is gone.
   */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    dismissGuard();
    Cleanup.forget(this);
  }

  private void dismissGuard() {
    // By its handle: Process.destroyForcibly() would also close the pipe that it waits on.
    guard.toHandle().destroyForcibly();
    guard.onExit().join();
  }

  private boolean endsWithin(Duration limit) {
    return orFail(
        "cannot wait for " + name, () -> process.waitFor(limit.toNanos(), TimeUnit.NANOSECONDS));
  }

  private LabException ended() {
    return new LabException(
        name + " ended with status " + process.exitValue() + ": " + lastLogLine());
  }

  private String lastLogLine() {
    try {
      List<String> lines =
          new String(Files.readAllBytes(log), UTF_8).lines().filter(l -> !l.isBlank()).toList();
      return lines.isEmpty() ? "it printed nothing" : lines.get(lines.size() - 1).strip();
    } catch (IOException e) {
      return "its log is unreadable";
    }
  }
}
