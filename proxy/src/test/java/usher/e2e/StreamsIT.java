package usher.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;
import static usher.e2e.FakeKubelet.POD;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import usher.lab.Child;
import usher.lab.Ports;
import usher.testing.Command;
import usher.testing.Kubectl;
import usher.testing.Planes;

/** kubectl's streaming commands, through usher and the real server to a kubelet. */
@ParameterizedClass
@CsvSource({
  "IMPERSONATION, certificate, websocket",
  "IMPERSONATION, token, spdy",
  "FRONT_PROXY, token, websocket",
  "FRONT_PROXY, certificate, spdy"
})
class StreamsIT {
  private static final byte[] NOISE = noise(3_000_000);

  @TempDir static Path container;
  private static FakeKubelet kubelet;

  private final Mode mode;
  private final boolean webSocket;
  private final Kubectl kubectl;
  private final String in = "--namespace=" + kubelet.namespace;

  StreamsIT(Mode mode, String credential, String protocol) {
    this.mode = mode;
    webSocket = protocol.equals("websocket");
    Path kubeconfig =
        credential.equals("token")
            ? Planes.tokenKubeconfig(PLANE, mode.url(), "alice")
            : mode.kubeconfig("alice");
    kubectl =
        new Kubectl(kubeconfig)
            .withVariable("KUBECTL_REMOTE_COMMAND_WEBSOCKETS", Boolean.toString(webSocket))
            .withVariable("KUBECTL_PORT_FORWARD_WEBSOCKETS", Boolean.toString(webSocket));
  }

  @BeforeAll
  static void startKubelet() throws IOException {
    kubelet = new FakeKubelet(container);
    Kubectl admin = new Kubectl(PLANE.kubeconfig("admin"));
    admin.ok("create", "-n", kubelet.namespace, "role", "viewer", "--verb=get", "--resource=pods");
    admin.ok(
        "create",
        "-n",
        kubelet.namespace,
        "rolebinding",
        "viewer",
        "--role=viewer",
        "--user=viewer");
  }

  @AfterAll
  static void stopKubelet() {
    kubelet.close();
  }

  @Test
  void execCarriesEveryByteBothWaysAndAnswersAfterTheInputEnds() {
    Command exec =
        kubectl.feed(
            NOISE,
            "exec",
            in,
            "-v=6",
            "-i",
            POD,
            "--",
            "sh",
            "-c",
            "cat; echo after-the-input >&2; exit 7");

    assertThat(Arrays.mismatch(exec.bytes(), NOISE)).as(exec.err()).isEqualTo(-1);
    assertThat(exec.err()).contains("after-the-input\n");
    assertThat(exec.status()).isEqualTo(7);
    assertUpgraded(exec.err(), "exec");
  }

  @Test
  void attachCarriesEveryByte() {
    Command attach = kubectl.feed(NOISE, "attach", in, "--quiet", "-i", POD);

    assertThat(attach.status()).as(attach.err()).isZero();
    assertThat(Arrays.mismatch(attach.bytes(), NOISE)).isEqualTo(-1);
  }

  @Test
  void cpCopiesInAndOut(@TempDir Path local) throws IOException {
    String name = Cluster.uniqueName("copied");

    kubectl.ok("cp", in, Files.write(local.resolve("sent"), NOISE).toString(), POD + ":" + name);
    kubectl.ok("cp", in, POD + ":" + name, local.resolve("returned").toString());

    assertThat(Files.mismatch(local.resolve("sent"), container.resolve(name))).isEqualTo(-1);
    assertThat(Files.mismatch(local.resolve("sent"), local.resolve("returned"))).isEqualTo(-1);
  }

  @Test
  void portForwardCarriesEveryByteAndAHalfClose() throws IOException {
    int port = Ports.free();
    try (Child forward =
            kubectl.start("port-forward", in, "-v=6", "--address=127.0.0.1", POD, port + ":80");
        Socket socket = new Socket()) {
      eventually()
          .untilAsserted(() -> assertThat(forward.log()).content().contains("Forwarding from"));
      socket.connect(Ports.address(port));
      socket.setSoTimeout(60_000);
      CompletableFuture<Void> sent =
          CompletableFuture.runAsync(() -> sendNoiseAndHalfClose(socket));

      assertThat(Arrays.mismatch(socket.getInputStream().readNBytes(NOISE.length), NOISE))
          .isEqualTo(-1);
      assertThat(socket.getInputStream().readAllBytes()).isEqualTo(FakeKubelet.FAREWELL);
      sent.join();
      assertUpgraded(Files.readString(forward.log()), "portforward");
    }
  }

  @Test
  void followedLogsArriveLineByLineAndEndCleanly() throws Exception {
    String rest = "a line of the log\n".repeat(100_000);
    try (Child follow = kubectl.start("logs", in, "--follow", POD)) {
      FakeKubelet.Log log = kubelet.nextLog();
      log.print("first\n".getBytes(UTF_8));
      eventually().untilAsserted(() -> assertThat(follow.log()).hasContent("first"));
      log.print(rest.getBytes(UTF_8));
      log.end();

      follow.awaitSuccess(Duration.ofMinutes(1));
      assertThat(Files.readString(follow.log()).equals("first\n" + rest)).isTrue();
    }
  }

  @Test
  void aRefusedUpgradeShowsTheServersReason() {
    Command refused = kubectl.run("exec", in, "--as=viewer", POD, "--", "true");

    assertThat(refused.err()).containsPattern("User \"viewer\" cannot \\w+ resource \"pods/exec\"");
  }

  /** kubectl falls back to SPDY without a word, which would hide a broken WebSocket. */
  private void assertUpgraded(String log, String subresource) {
    String spdy =
        "verb=\"POST\" url=\"%s[^\"]*/%s[^\"]*\" status=\"101".formatted(mode.url(), subresource);
    if (webSocket) {
      assertThat(log).doesNotContainPattern(spdy).doesNotContain("fallback");
    } else {
      assertThat(log).containsPattern(spdy);
    }
  }

  private static void sendNoiseAndHalfClose(Socket socket) {
    try {
      socket.getOutputStream().write(NOISE);
      socket.shutdownOutput();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] noise(int size) {
    byte[] bytes = new byte[size];
    new Random(1).nextBytes(bytes);
    return bytes;
  }
}
