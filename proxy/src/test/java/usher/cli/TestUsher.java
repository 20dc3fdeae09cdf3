package usher.cli;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import usher.config.Settings;
import usher.config.SettingsReader;
import usher.config.StateDir;
import usher.lab.Api;
import usher.server.Server;

/** A whole usher in this JVM, on free ports, with its settings and state in one folder. */
record TestUsher(Server server, Path config, Api admin) implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  static TestUsher start(Path folder, Path kubeconfig) throws IOException, InterruptedException {
    return start(folder, kubeconfig, "", "");
  }

  /** Takes more fields for {@code listen}, each with a comma before it, and more lines. */
  static TestUsher start(Path folder, Path kubeconfig, String listen, String more)
      throws IOException, InterruptedException {
    Path config = settings(folder, kubeconfig, listen, more);
    Settings settings = SettingsReader.read(config, Settings.Flags.NONE, Map.of());
    Server server = Server.open(settings, Map.of());
    server.becomeReady();
    URI admin = server.running().admin().url("http");
    return new TestUsher(
        server, config, new Api(HTTP, admin, StateDir.readAdminToken(settings.stateDir())));
  }

  static Path settings(Path folder, Path kubeconfig, String listen, String more)
      throws IOException {
    return Files.writeString(
        folder.resolve("usher.yaml"),
        """
        listen: {address: "127.0.0.1:0"%s}
        admin: {address: "127.0.0.1:0"}
        stateDir: state
        upstream: {kubeconfig: "%s"}
        %s
        """
            .formatted(listen, kubeconfig, more));
  }

  URI url() {
    return server.running().listen().url("https");
  }

  /** What {@code usher kubeconfig} makes of the given one. */
  Path kubeconfigFor(Path original) throws IOException {
    String text =
        Run.of(
                Map.of("KUBECONFIG", original.toString()),
                "kubeconfig",
                "--config",
                config.toString())
            .succeeded();
    return Files.writeString(
        Files.createTempFile(config.getParent(), "through", ".kubeconfig"), text);
  }

  String schemaOf(String user) {
    return admin
        .get("/v1/explain?method=GET&target=/api/v1/pods&user=" + user)
        .get("flowSchema")
        .asString();
  }

  @Override
  public void close() {
    server.close();
  }
}
