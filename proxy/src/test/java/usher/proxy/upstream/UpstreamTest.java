package usher.proxy.upstream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.rig.Rig.ALICE;
import static usher.proxy.relay.rig.Rig.AUTHORITY;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.request.User;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess.Credentials;
import usher.files.credentials.ClusterAccess.Location;
import usher.lab.Ports;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Middleman;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.ScriptedServer;
import usher.proxy.relay.rig.Tls;

/** The ways in which a kubeconfig says to reach a server, and what happens when they change. */
class UpstreamTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Rig rig = new Rig();

  @BeforeEach
  void script() {
    rig.scripted(Version.HTTP2);
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void ownCallsCarryUshersCredentialsAndWhomItActsAs() {
    User actAs =
        new User("boss", "7", List.of("a", "b"), Map.of("example.com/Team", List.of("x", "y")));
    rig.credentials =
        new Credentials(List.of(AUTHORITY.certificate()), Rig.OWN, "Bearer own", actAs);
    var response = rig.start().upstream.apiClient().call("POST", "/x", "{\"é\":1}", Rig.TIMEOUT);

    Call seen = rig.server.next();
    assertThat(seen.peer.certificate()).isEqualTo(Rig.OWN.leaf());
    assertThat(seen.header("authorization")).isEqualTo("Bearer own");
    assertThat(seen.headers("impersonate-group")).containsExactly("a", "b");
    assertThat(seen.headers("impersonate-extra-example.com%2f%54eam")).containsExactly("x", "y");
    seen.reply(401, seen.text());
    assertThat(response.join()).isEqualTo(new ApiClient.Response(401, "{\"é\":1}"));
    assertThat(rig.refusedCredentials).hasValue(1);

    rig.connect(Version.HTTP2, AUTHORITY.issueClient("dave")).get("/version");
    assertThat(rig.server.next().headers("impersonate-user")).containsExactly("dave");
  }

  @Test
  void ownStreamsHaveTheirOwnConnectionAndCallsTimeOut() {
    ApiClient api = rig.start().upstream.apiClient();
    List<String> heard = new CopyOnWriteArrayList<>();
    ApiClient.Stream stream =
        api.stream(
            "/watch",
            new ApiClient.StreamListener() {
              @Override
              public void onStatus(int status) {
                heard.add("" + status);
              }

              @Override
              public void onBytes(byte[] bytes) {
                heard.add(new String(bytes, ISO_8859_1));
              }

              @Override
              public void onEnd(Throwable failure) {
                heard.add("end");
              }
            });
    Call streamed = rig.server.next().respond(200).send("event");
    Rig.until(() -> heard.size() == 2);
    stream.cancel();
    stream.cancel();
    streamed.awaitCancel();
    assertThat(heard).containsExactly("200", "event", "end");

    api.call("GET", "/livez", null, Rig.TIMEOUT);
    assertThat(rig.server.next().peer).isNotSameAs(streamed.peer);
    assertFails(api.call("GET", "/slow", null, Duration.ofMillis(50)), "within 50 ms");
  }

  @Test
  void aPathPrefixGoesBeforeEveryTargetAndCannotBeLeft() {
    rig.location = new Location(URI.create(rig.server.url() + "/k8s/c-1/"), null, null, false);
    Peer client = rig.start().connect(Version.HTTP2);
    client.get("/version?a", ALICE);
    assertThat(rig.server.next().target()).isEqualTo("/k8s/c-1/version?a");
    assertThat(client.get("/%2e%2e/c-2/version", ALICE).status()).isEqualTo(400);
  }

  @Test
  void theServersNameAndAuthorityAreVerified() {
    rig.location = new Location(rig.server.url(), "other.test", null, false);
    assertFails(rig.start().upstream.apiClient().call("GET", "/", null, Rig.TIMEOUT), "other.test");

    rig.location = new Location(rig.server.url(), "api.test", null, false);
    assertServed();

    rig.credentials =
        new Credentials(List.of(CertificateAuthority.create("x").certificate()), null, null, null);
    assertFails(rig.upstream.apiClient().call("GET", "/", null, Rig.TIMEOUT), "not trusted");

    rig.location = new Location(rig.server.url(), "other.test", null, true);
    assertServed();
  }

  @Test
  void aServerWithoutTlsIsReached() {
    rig.server.tls = null;
    rig.location =
        new Location(
            URI.create("http://127.0.0.1:" + rig.server.address().getPort()), null, null, false);
    rig.start();
    assertServed();
  }

  @Test
  void aNameIsLookedUpOffTheLoopsAndAgainWhenItsAddressChanges() {
    InetAddress second = NetUtil.LOCALHOST6;
    int port = rig.server.address().getPort();
    AtomicReference<InetAddress[]> addresses =
        new AtomicReference<>(new InetAddress[] {second, LOOPBACK});
    List<String> threads = new CopyOnWriteArrayList<>();
    rig.resolver =
        host -> {
          threads.add(Thread.currentThread().getName());
          return addresses.get();
        };
    rig.location = new Location(URI.create("https://api.test:" + port), null, null, false);
    rig.start();
    assertServed();

    addresses.set(new InetAddress[] {second});
    rig.server.close();
    rig.server = new ScriptedServer(Version.HTTP2, new InetSocketAddress(second, port));
    assertServed();
    assertThat(threads).allMatch(name -> name.startsWith("usher-dial"));
  }

  @Test
  void bothLegsWorkOverIpv6() {
    rig.address = new InetSocketAddress(NetUtil.LOCALHOST6, 0);
    rig.server.close();
    rig.server = new ScriptedServer(Version.HTTP2, rig.address);
    rig.location = new Location(rig.server.url(), null, null, false);
    rig.start().connect(Version.HTTP2).get("/version", ALICE);
    assertThat(rig.server.next().header("x-forwarded-for")).isEqualTo("::1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https", "socks5"})
  void aProxyIsToldTheServersNameAndGivenItsPassword(String scheme) throws IOException {
    List<String> greetings = new CopyOnWriteArrayList<>();
    ServerSocket listener =
        scheme.equals("https")
            ? rig.server.tls.getServerSocketFactory().createServerSocket(0, 50, LOOPBACK)
            : new ServerSocket(0, 50, LOOPBACK);
    Middleman.Greeting greeting =
        client -> greetings.add(scheme.equals("socks5") ? socks(client) : connect(client));
    try (Middleman proxy = new Middleman(listener, rig.server.address(), greeting)) {
      URI url = URI.create(scheme + "://me:p%40ss@127.0.0.1:" + proxy.address().getPort());
      rig.location = new Location(URI.create("https://api.test:6443"), null, url, false);
      rig.start();
      assertServed();
      assertThat(greetings.get(0))
          .contains("api.test", scheme.equals("socks5") ? "p@ss" : "bWU6cEBzcw==");
    }
  }

  @Test
  void rotatedCredentialsApplyToNewRequestsWhileWatchesCarryOn() {
    Peer client = rig.start().connect(Version.HTTP2, AUTHORITY.issueClient("dave"));
    Call watch = client.get("/api/v1/pods?watch=1");
    Call first = rig.server.next().respond(200);

    for (int round = 0; round < 2; round++) {
      CertificateAuthority next = CertificateAuthority.create("next");
      CertifiedKey own = next.issueClient("usher");
      rig.server.tls = Tls.context(next.certificate(), next.issueServer("s", List.of("127.0.0.1")));
      rig.credentials = new Credentials(List.of(next.certificate()), own, "Bearer " + round, null);
      rig.serving = AUTHORITY.issueServer("usher-" + round, List.of("localhost"));

      client.get("/api/v1/pods?watch=1");
      Call seen = rig.server.next();
      assertThat(seen.peer.certificate()).isEqualTo(own.leaf());
      assertThat(seen.header("authorization")).isEqualTo("Bearer " + round);
      assertThat(rig.connect(Version.HTTP1).certificate()).isEqualTo(rig.serving.leaf());
    }
    first.send("event").end();
    assertThat(watch.text()).isEqualTo("event");
    Rig.until(first.peer::isClosed);
  }

  @Test
  void aRequestThatComesBackGetsA508AndOnlyUshersOwnCallReportsTheLoop() {
    rig.address = new InetSocketAddress(LOOPBACK, Ports.free());
    rig.location = new Location(Rig.url(rig.address), null, null, false);
    Call call = rig.start().connect(Version.HTTP2).get("/version", "via", "1.1 other");
    assertThat(call.status()).isEqualTo(508);
    assertThat(rig.upstream.selfLoop().found()).isNotDone();

    assertThat(rig.upstream.apiClient().call("GET", "/", null, Rig.TIMEOUT).join().status())
        .isEqualTo(508);
    assertThat(rig.upstream.selfLoop().found()).isDone();
    rig.upstream.close();
  }

  @Test
  void aLoopShowsEvenIfUshersCertificateIsNotTrusted() {
    rig.address = new InetSocketAddress(LOOPBACK, Ports.free());
    rig.location = new Location(Rig.url(rig.address), null, null, false);
    rig.serving = CertificateAuthority.create("own").issueServer("usher", List.of("127.0.0.1"));
    rig.start().upstream.apiClient().call("GET", "/", null, Rig.TIMEOUT);
    assertThat(rig.upstream.selfLoop().found()).succeedsWithin(Rig.TIMEOUT);
    rig.upstream.close();
  }

  private void assertServed() {
    rig.server.script = seen -> seen.reply(200, "{}");
    Peer client = rig.connect(Version.HTTP2);
    Rig.until(() -> client.get("/version", ALICE).status() == 200);
  }

  private static void assertFails(CompletableFuture<?> call, String cause) {
    assertThat(call).failsWithin(Rig.TIMEOUT).withThrowableThat().withMessageContaining(cause);
  }

  private static String connect(Socket client) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append((char) client.getInputStream().readNBytes(1)[0]);
    }
    client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
    return head.toString();
  }

  private static String socks(Socket client) throws IOException {
    InputStream in = client.getInputStream();
    counted(in, 1);
    client.getOutputStream().write(new byte[] {5, 2});
    String login = counted(in, 1) + counted(in, 0);
    client.getOutputStream().write(new byte[] {1, 0});
    String host = counted(in, 4);
    in.skipNBytes(2);
    client.getOutputStream().write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
    return login + host;
  }

  private static String counted(InputStream in, int skip) throws IOException {
    in.skipNBytes(skip);
    return new String(in.readNBytes(in.read()), ISO_8859_1);
  }
}
