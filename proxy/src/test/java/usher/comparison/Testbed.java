package usher.comparison;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.lab.Child;
import usher.lab.Ports;
import usher.lab.Workspace;
import usher.proxy.upstream.EventLoops;

/** A backend on loopback, and the files that proxies and clients need to reach it. */
final class Testbed implements AutoCloseable {
  final Workspace workspace = Workspace.create();
  final CertificateAuthority authority = CertificateAuthority.create("ca");
  final EventLoops loops = new EventLoops(1);
  private final Comparison.Backend backend;
  private final int backendPort = Ports.free();
  private final int tokenBytes;
  private ScriptedBackend scripted;
  private Child nghttpd;

  Testbed(Comparison.Backend backend, int tokenBytes) throws IOException {
    this.backend = backend;
    this.tokenBytes = tokenBytes;
    CertifiedKey key = authority.issueServer("bench", List.of(Ports.LOOPBACK, "localhost"));
    workspace.write("ca.crt", Pem.encode(List.of(authority.certificate())));
    workspace.write("server.pem", Pem.encode(key.chain()) + Pem.encode(key.key()));
    workspace.write(
        "kubeconfig",
        """
        current-context: bench
        clusters: [{name: bench, cluster: {server: "%s", certificate-authority: ca.crt}}]
        users: [{name: bench, user: {token: usher.own}}]
        contexts: [{name: bench, context: {cluster: bench, user: bench}}]
        """
            .formatted(url(backendPort)));
    if (backend == Comparison.Backend.SCRIPTED) {
      scripted = new ScriptedBackend(loops, backendPort, key);
    } else {
      startNghttpd();
    }
  }

  static String url(int port) {
    return "https://" + Ports.LOOPBACK + ":" + port;
  }

  static boolean listens(int port) {
    try (Socket socket = new Socket()) {
      socket.connect(Ports.address(port));
      return true;
    } catch (IOException refused) {
      return false;
    }
  }

  int backendPort() {
    return backendPort;
  }

  String backendName() {
    return backend.name().toLowerCase(Locale.ROOT);
  }

  /** Null with nghttpd. */
  ScriptedBackend scripted() {
    return scripted;
  }

  /** The user's name, a dot, and a tail that compresses as badly as a real token's. */
  String authorization(int user) {
    byte[] secret = new byte[tokenBytes];
    new Random(user).nextBytes(secret);
    String token = "user-" + user + "." + Base64.getUrlEncoder().encodeToString(secret);
    return "Bearer " + token.substring(0, tokenBytes);
  }

  String file(String name) {
    return workspace.file(name).toString();
  }

  @Override
  public void close() {
    if (nghttpd != null) {
      nghttpd.close();
    }
    loops.close();
    workspace.close();
  }

  private void startNghttpd() throws IOException {
    publish(Content.OBJECT_PATH, Content.OBJECT);
    publish(Content.LIST_PATH, Content.LIST);
    publish(Content.REVIEW_PATH, Content.review("user-0"));
    for (String path : Content.HEALTH_PATHS) {
      publish(path, "ok".getBytes(UTF_8));
    }
    ProcessBuilder command =
        new ProcessBuilder(
            "nghttpd",
            "--address=" + Ports.LOOPBACK,
            "--htdocs=" + file("www"),
            Integer.toString(backendPort),
            file("server.pem"),
            file("server.pem"));
    nghttpd = Child.start("nghttpd", command, workspace.file("nghttpd.log"));
    nghttpd.awaitReady(Duration.ofSeconds(30), () -> listens(backendPort));
  }

  private void publish(String path, byte[] body) throws IOException {
    Path file = workspace.file("www" + path);
    Files.createDirectories(file.getParent());
    Files.write(file, body);
  }
}
