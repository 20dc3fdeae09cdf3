package usher.cli;

import java.io.IOException;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "completion",
    header = "Print a script that completes usher's commands and flags.",
    footer = {
      "",
      "Examples:",
      "  usher completion bash > usher.bash",
      "  source <(usher completion zsh)"
    })
final class CompletionCommand extends Subcommand {
  enum Shell {
    BASH,
    ZSH
  }

  @SuppressWarnings("UnusedVariable") // The one script adapts itself to either.
  @Parameters(arity = "0..1", paramLabel = "SHELL", description = "bash or zsh.")
  private Shell shell = Shell.BASH;

  @Override
  void run() throws IOException {
    print(AutoComplete.bash("usher", Main.commandLine(environment())));
  }
}
