package usher.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.json.JsonMapper;
import usher.config.Settings;
import usher.files.BadInputException;
import usher.ops.Logging;
import usher.ops.check.Checkup;
import usher.ops.check.Findings;
import usher.ops.check.Findings.Finding;
import usher.ops.check.Findings.Severity;

@Command(
    name = "check",
    header = "Find what would keep usher from working, and say how to mend it.",
    description =
        "It validates settings, policy and overrides, and tries the connection and the permissions."
            + " It changes nothing, and needs no running usher.",
    footer = {"", "Example:", "  usher check --config usher.yaml"})
final class CheckCommand extends Subcommand {

  @Mixin private ConfigOption config = new ConfigOption();
  @Mixin private OutputOption output = new OutputOption();

  @Option(names = "--kubeconfig", paramLabel = "FILE", description = "As for serve.")
  private @Nullable Path kubeconfig;

  @Option(names = "--context", paramLabel = "NAME", description = "As for serve.")
  private @Nullable String context;

  @Override
  void run() throws IOException {
    Findings findings = new Findings();
    try {
      Settings.Flags flags = new Settings.Flags(null, null, kubeconfig, context, false);
      new Checkup(config.read(flags, environment()), findings).run(environment());
    } catch (BadInputException e) {
      findings.mistake("settings", e.getMessage(), "");
    }
    List<Finding> items = findings.all();
    print(
        output.isJson()
            ? JsonMapper.shared().writeValueAsString(Map.of("items", items)) + "\n"
            : text(items));

    long errors = items.stream().filter(item -> item.result().label().equals("error")).count();
    String summary = errors + (errors == 1 ? " error" : " errors") + " found";
    if (items.stream().anyMatch(item -> item.result() == Severity.MISTAKE)) {
      throw new BadInputException(summary);
    }
    if (errors > 0) {
      throw new IOException(summary);
    }
  }

  private static String text(List<Finding> items) {
    StringBuilder text = new StringBuilder();
    for (Finding item : items) {
      line(text, item.result().label(), item.subject() + ": " + item.message());
      if (!item.remedy().isEmpty()) {
        line(text, "", item.remedy());
      }
    }
    return text.toString();
  }

  private static void line(StringBuilder text, String result, String words) {
    text.append(String.format("%-9s%s%n", result, Logging.printable(words)));
  }
}
