package usher.lab;

import java.io.PrintWriter;

/** Shows what is going on: one redrawn bar on a terminal, and elsewhere a line for each stage. */
public final class Progress {
  private static final int WIDTH = 24;
  private static final String ERASE_LINE = "\r\033[K";

  private final PrintWriter out;
  private final boolean terminal;
  private String stage = "";

  @SuppressWarnings("SystemConsoleNull") // Console.isTerminal() is not in Java 17.
  public Progress(PrintWriter out) {
    this.out = out;
    terminal =
        System.console() != null && !System.getenv().getOrDefault("TERM", "dumb").equals("dumb");
  }

  /** {@code done} runs from 0 to 1. */
  public void show(double done, String stage) {
    int filled = (int) Math.round(WIDTH * done);
    String bar =
        "[%s%s] %3d%% %s"
            .formatted(
                "#".repeat(filled), "-".repeat(WIDTH - filled), Math.round(100 * done), stage);
    if (terminal) {
      out.print(ERASE_LINE + bar);
    } else if (!stage.equals(this.stage)) {
      out.println(bar);
    }
    this.stage = stage;
    out.flush();
  }

  /** Prints a line that stays. */
  public void note(String line) {
    clear();
    out.println(line);
    out.flush();
  }

  /** Takes the bar away, before other output. */
  public void clear() {
    if (terminal) {
      out.print(ERASE_LINE);
      out.flush();
    }
  }
}
