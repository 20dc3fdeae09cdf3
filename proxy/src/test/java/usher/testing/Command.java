package usher.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.TimeUnit;
import usher.lab.Workspace;

/** A program that has run to its end. */
public final class Command {
  private final List<String> line;
  private final int status;
  private final byte[] output;
  private final String errors;

  private Command(List<String> line, int status, byte[] output, String errors) {
    this.line = line;
    this.status = status;
    this.output = output;
    this.errors = errors;
  }

  public static Command run(ProcessBuilder builder, byte[] input) {
    try (Workspace files = Workspace.create()) {
      Process process =
          builder
              .redirectInput(Files.write(files.file("in"), input).toFile())
              .redirectOutput(files.file("out").toFile())
              .redirectError(files.file("err").toFile())
              .start();
      try {
        boolean ended = process.waitFor(2, TimeUnit.MINUTES);
        String errors = new String(Files.readAllBytes(files.file("err")), UTF_8);
        assertThat(ended).as("%s ends; it printed: %s", builder.command(), errors).isTrue();
        return new Command(
            builder.command(), process.exitValue(), Files.readAllBytes(files.file("out")), errors);
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  public int status() {
    return status;
  }

  public byte[] bytes() {
    return output.clone();
  }

  public String out() {
    return new String(output, UTF_8);
  }

  public String err() {
    return errors;
  }

  /** Asserts status 0, and returns the standard output. */
  public String succeeded() {
    assertThat(status).as("status of %s, which printed: %s", line, errors).isZero();
    return out();
  }
}
