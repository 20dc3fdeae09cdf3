package usher.cli;

import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "ui",
    header = "Print the link to usher's page.",
    description = "The link holds the admin token: whoever has it can block any client.",
    footer = {"", "Examples:", "  usher ui", "  xdg-open \"$(usher ui)\""})
final class UiCommand extends Subcommand {
  @Mixin private AdminOption admin = new AdminOption();

  @Override
  void run() throws IOException, InterruptedException {
    AdminPorts.Answers<String> links =
        admin
            .ports(environment())
            .ask(
                port -> {
                  // A link that would not work is better explained here than in the browser.
                  port.get("/v1/status");
                  return port.pageLink();
                });
    for (String link : links.given().values()) {
      print(link + "\n");
    }
    links.requireAll();
  }
}
