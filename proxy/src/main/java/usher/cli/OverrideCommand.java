package usher.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import usher.config.OverrideDocuments;
import usher.files.Documents;
import usher.files.Node;
import usher.override.Spec;

@Command(
    name = "override",
    header = "Block, cap or demote clients, at once.",
    subcommands = {
      OverrideAddCommand.class,
      OverrideCommand.ListCommand.class,
      OverrideCommand.RemoveCommand.class
    },
    footer = {
      "",
      "Examples:",
      "  usher override add stop-mallory --users mallory --deny --ttl 30m",
      "  usher override list",
      "  usher override remove stop-mallory"
    })
final class OverrideCommand {
  private OverrideCommand() {}

  static String route(String name) {
    // An escaped dot cannot be taken for a step in the path.
    return "/v1/overrides/"
        + URLEncoder.encode(name, UTF_8).replace("+", "%20").replace(".", "%2E");
  }

  /** Such as {@code in 29m58s}. */
  static String expiry(Node override) throws IOException {
    String expiresAt = override.get("status").get("expiresAt").text();
    if (expiresAt.isEmpty()) {
      return "never";
    }
    long seconds =
        Math.round(Duration.between(Instant.now(), Instant.parse(expiresAt)).toMillis() / 1e3);
    return seconds < 0 ? "past" : "in " + OverrideDocuments.write(Duration.ofSeconds(seconds));
  }

  @Command(
      name = "list",
      header = "Show every rule, and why any is not in force.",
      footer = {"", "Example:", "  usher override list -o json"})
  static final class ListCommand extends Subcommand {
    @Mixin private AdminOption admin = new AdminOption();
    @Mixin private OutputOption output = new OutputOption();

    @Override
    void run() throws IOException {
      String json = admin.client(environment()).get("/v1/overrides");
      List<Node> items = Documents.parseJson("usher's answer", json).get("items").items();
      print(output.isJson() ? json : items.isEmpty() ? "No overrides.\n" : table(items));
    }

    private static String table(List<Node> items) throws IOException {
      Columns table =
          new Columns("NAME", "FOR", "DOES", "EXPIRES", "REFUSED", "VALID", "HASH", "SOURCE");
      StringBuilder notes = new StringBuilder();
      for (Node item : items) {
        String name = item.get("metadata").get("name").text();
        Spec spec = OverrideDocuments.specOf(item);
        Node status = item.get("status");
        Node valid = status.get("conditions").items().get(0);
        table.add(
            name,
            spec.describeScope(),
            spec.limits().describe(),
            expiry(item),
            status.get("refused").text(),
            valid.get("status").text(),
            status.get("hash").text(),
            status.get("source").text());
        if (!valid.get("status").flag()) {
          String note = name + " is not in force: " + valid.get("message").text();
          notes.append(Logging.printable(note)).append('\n');
        }
      }
      return table + (notes.isEmpty() ? "" : "\n" + notes);
    }
  }

  @Command(
      name = "remove",
      header = "Take a rule away.",
      footer = {"", "Example:", "  usher override remove stop-mallory"})
  static final class RemoveCommand extends Subcommand {
    @Mixin private AdminOption admin = new AdminOption();

    @Parameters(paramLabel = "NAME", description = "A rule that is not from a file.")
    private String name = "";

    @Override
    void run() throws IOException {
      String json = admin.client(environment()).send("DELETE", route(name), "");
      for (String warning : Documents.parseJson("usher's answer", json).get("warnings").texts()) {
        warn("warning: " + warning);
      }
      print("Removed " + name + ".\n");
    }
  }
}
