package usher.comparison;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code loadtest/haproxy} runs. */
@Command(
    name = "loadtest/haproxy",
    description = "Measures usher and HAProxy in turn, each on the second core.",
    footer = {"", "Example:", "  loadtest/haproxy get list --rounds 3"})
public final class Comparison implements Callable<Integer> {
  enum Measure {
    GET,
    LIST,
    EVENTS,
    LATENCY,
    MEMORY,
    START
  }

  enum Backend {
    NGHTTPD,
    SCRIPTED
  }

  @Parameters(paramLabel = "MEASURE", description = "${COMPLETION-CANDIDATES}. Default: all.")
  private List<Measure> measures = List.of(Measure.values());

  @Option(
      names = "--backend",
      description = "${COMPLETION-CANDIDATES}. Default: both. Only SCRIPTED serves watches.")
  private List<Backend> backends = List.of(Backend.values());

  @Option(names = "--rounds", description = "Default: ${DEFAULT-VALUE}.")
  private int rounds = 5;

  @Option(names = "--seconds", description = "Of a round. Default: ${DEFAULT-VALUE}.")
  private int seconds = 4;

  @Option(names = "--warm-up", description = "In seconds. Default: ${DEFAULT-VALUE}.")
  private int warmUp = 60;

  @Option(
      names = "--token-bytes",
      description = "A ServiceAccount's has about 1,000. Default: ${DEFAULT-VALUE}.")
  private int tokenBytes = 40;

  @Option(names = "--help", usageHelp = true)
  boolean help;

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Comparison()).setCaseInsensitiveEnumValuesAllowed(true).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    Rounds plan = new Rounds(rounds, Duration.ofSeconds(seconds), Duration.ofSeconds(warmUp));
    Table.printHeading();
    for (Backend backend : backends) {
      try (Testbed bed = new Testbed(backend, tokenBytes)) {
        Measures on = new Measures(bed, plan);
        on.traffic(measures);
        if (bed.scripted() != null && measures.contains(Measure.MEMORY)) {
          on.memory();
        }
        if (bed.scripted() != null && measures.contains(Measure.START)) {
          on.start();
        }
      }
    }
    return 0;
  }
}
