package usher.cli;

import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import usher.admin.AdminClient;

@Command(
    name = "ui",
    header = "Print the link to usher's page.",
    description = "The link holds the admin token: whoever has it can block any client.",
    footer = {"", "Examples:", "  usher ui", "  xdg-open \"$(usher ui)\""})
final class UiCommand extends Subcommand {
  @Mixin private AdminOption admin = new AdminOption();

  @Override
  void run() throws IOException {
    AdminClient client = admin.client(environment());
    // A link that would not work is better explained here than in the browser.
    client.get("/v1/status");
    print(client.pageLink() + "\n");
  }
}
