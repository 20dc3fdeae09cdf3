package usher.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.files.Documents;
import usher.ops.Logging;
import usher.ops.admin.AdminClient;
import usher.ops.admin.TopReading;

@Command(
    name = "top",
    header = "Show who is loading the API server, the costliest first.",
    description = "It refreshes in a terminal until Ctrl-C, and prints once when piped or as JSON.",
    footer = {"", "Examples:", "  usher top", "  usher top | head -5", "  usher top -o json"})
final class TopCommand extends Subcommand {
  private static final Duration REFRESH = Duration.ofSeconds(1);

  @Mixin private AdminOption admin = new AdminOption();

  @Mixin private OutputOption output = new OutputOption();

  @Override
  void run() throws IOException, InterruptedException {
    if (!output.isJson() && Screen.isAttached(environment())) {
      refreshForever();
      return;
    }
    AdminPorts.Answers<TopReading> answers = ask();
    TopReading all = TopReading.sum(answers.given().values());
    if (output.isJson()) {
      // Escaped, since JSON may otherwise hold characters that steer a terminal.
      print(
          JsonMapper.shared()
                  .writer()
                  .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                  .writeValueAsString(all.flows())
              + "\n");
    } else {
      print(String.join("\n", new TopTable(all.status(), all.flows()).whole()) + "\n");
    }
    answers.requireAll();
  }

  /** Only the first reading must succeed: usher may well be restarted during an incident. */
  private void refreshForever() throws IOException, InterruptedException {
    List<String> lines = fitted();
    print(Screen.CLEAR);
    while (true) {
      print(Screen.frame(lines));
      Thread.sleep(REFRESH.toMillis());
      try {
        lines = fitted();
      } catch (IOException e) {
        lines = List.of(Logging.printable("usher: " + e.getMessage()), "Trying again.");
      }
    }
  }

  private List<String> fitted() throws IOException, InterruptedException {
    AdminPorts.Answers<TopReading> answers = ask();
    TopReading all = TopReading.sum(answers.given().values());
    List<String> lines = new ArrayList<>();
    if (!answers.failures().isEmpty()) {
      lines.add("NOT ANSWERING: " + String.join(", ", answers.failures().keySet()));
    }
    Screen.Size size = Screen.size();
    lines.addAll(
        new TopTable(all.status(), all.flows())
            .fitted(new Screen.Size(size.rows() - lines.size(), size.columns())));
    return lines;
  }

  /** Fails unless at least one answers. */
  private AdminPorts.Answers<TopReading> ask() throws IOException, InterruptedException {
    AdminPorts.Answers<TopReading> answers =
        admin
            .ports(environment())
            .ask(port -> new TopReading(read(port, "/v1/status"), read(port, "/v1/flows")));
    if (answers.given().isEmpty()) {
      answers.requireAll();
    }
    return answers;
  }

  private static JsonNode read(AdminClient client, String route) throws IOException {
    return Documents.readTree(
        "the answer of " + client.address() + " to " + route, client.get(route));
  }
}
