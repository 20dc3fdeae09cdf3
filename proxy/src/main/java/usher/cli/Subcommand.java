package usher.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import usher.ops.Logging;

/** A command that succeeds unless it throws, and whose environment a test can supply. */
abstract class Subcommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec spec;

  abstract void run() throws IOException, InterruptedException;

  @Override
  public final Integer call() throws IOException, InterruptedException {
    run();
    return ExitCode.OK;
  }

  final Map<String, String> environment() {
    return ((Main) spec.root().userObject()).environment();
  }

  final void print(String text) throws IOException {
    PrintWriter out = spec.commandLine().getOut();
    out.print(text);
    if (out.checkError()) {
      throw new IOException("cannot write to standard output");
    }
  }

  final void warn(String line) {
    spec.commandLine().getErr().println("usher: " + Logging.printable(line));
  }
}
