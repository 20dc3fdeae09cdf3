package usher.cli;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import usher.admin.AdminClient;
import usher.admin.AdminTrust;
import usher.config.Address;
import usher.config.AdminToken;
import usher.config.RunningUsher;
import usher.config.Settings;
import usher.config.StateDir;
import usher.credentials.PemFiles;
import usher.files.BadInputException;
import usher.files.Snapshot;

/** The flags of every command that talks to a running usher. */
final class AdminOption {
  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--admin",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "usher's admin port, or each replica's. Default: the running usher's.")
  private List<String> addresses = new ArrayList<>();

  @Option(
      names = "--admin-ca",
      paramLabel = "FILE",
      description = "Use TLS, and trust this CA or certificate. Default: that of admin.tls.")
  private @Nullable Path authorities;

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description = "The admin token. Default: admin.tokenFile, or the one in stateDir.")
  private @Nullable Path tokenFile;

  AdminPorts ports(Map<String, String> environment) throws IOException {
    Settings settings = config.read(Settings.Flags.NONE, environment);
    PemFiles tls = settings.admin().tls();
    String scheme = tls == null && authorities == null ? "http" : "https";
    List<URI> urls = new ArrayList<>();
    for (String address : addresses) {
      urls.add(url(address.strip(), scheme));
    }
    if (urls.isEmpty()) {
      urls.add(ownAddress(settings).url(scheme));
    }
    AdminTrust trust = trust(tls);
    Path file = tokenFile == null ? settings.admin().tokenFile() : tokenFile;
    String token =
        file == null
            ? StateDir.readAdminToken(settings.stateDir())
            : AdminToken.read(file, new Snapshot());
    return new AdminPorts(
        urls.stream().distinct().map(url -> new AdminClient(url, token, trust)).toList());
  }

  private AdminTrust trust(@Nullable PemFiles tls) throws IOException {
    if (authorities != null) {
      return new AdminTrust(PemFiles.loadCertificates(authorities, new Snapshot()));
    } else if (tls == null) {
      return AdminTrust.SYSTEM;
    }
    return new AdminTrust(PemFiles.loadCertificates(tls.certificate(), new Snapshot()));
  }

  private static URI url(String text, String usualScheme) throws BadInputException {
    String scheme =
        text.matches("https?://.*") ? text.substring(0, text.indexOf(':')) : usualScheme;
    try {
      return Address.parse(text.replaceAll("^https?://|/$", "")).url(scheme);
    } catch (IllegalArgumentException e) {
      throw new BadInputException("--admin: " + e.getMessage());
    }
  }

  private static Address ownAddress(Settings settings) throws IOException {
    Address address = settings.admin().address();
    if (address.port() != 0 && !address.equals(Settings.DEFAULT_ADMIN)) {
      return address;
    }
    Optional<RunningUsher> running =
        Instances.choose(
            settings, "--admin", usher -> true, List.of(usher -> usher.admin().equals(address)));
    if (running.isEmpty()) {
      throw new IOException(
          "no usher is running with stateDir "
              + settings.stateDir()
              + "; start one, or pass its --config");
    }
    return running.get().admin();
  }
}
