package usher.cli;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import usher.admin.AdminClient;
import usher.config.Address;
import usher.config.RunningUsher;
import usher.config.Settings;
import usher.config.StateDir;

/** The flags of every command that talks to a running usher. */
final class AdminOption {
  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--admin",
      paramLabel = "HOST:PORT",
      description = "usher's admin port. Default: the running usher's.")
  private @Nullable Address admin;

  AdminClient client(Map<String, String> environment) throws IOException {
    Settings settings = config.read(new Settings.Flags(null, admin, null, null), environment);
    Address address = settings.admin().address();
    if (admin == null && (address.port() == 0 || address.equals(Settings.DEFAULT_ADMIN))) {
      Optional<RunningUsher> running =
          Instances.choose(
              settings,
              "--admin",
              usher -> true,
              List.of(usher -> usher.admin().equals(settings.admin().address())));
      if (running.isEmpty()) {
        throw new IOException(
            "no usher is running with stateDir "
                + settings.stateDir()
                + "; start one, or pass its --config");
      }
      address = running.get().admin();
    }
    return new AdminClient(address.url("http"), StateDir.readAdminToken(settings.stateDir()));
  }
}
