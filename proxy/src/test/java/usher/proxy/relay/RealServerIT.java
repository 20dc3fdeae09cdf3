package usher.proxy.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import usher.files.credentials.ClusterAccess;
import usher.files.credentials.IpNetwork;
import usher.lab.ControlPlane;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Middleman;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.Tls;
import usher.testing.SharedCluster;

/** What only the real server can confirm: its encodings, its audit log, and what it has stored. */
class RealServerIT {
  private static final String PROTOBUF = "application/vnd.kubernetes.protobuf";

  private final ControlPlane plane = SharedCluster.get();
  private final String maps =
      "/api/v1/namespaces/" + SharedCluster.namespace("relay") + "/configmaps";
  private final String token = "Bearer " + plane.pki().token("alice");
  private final Rig rig = new Rig().real(plane, true);

  @AfterEach
  void stop() {
    rig.close();
  }

  @ParameterizedTest
  @EnumSource(Version.class)
  void aLargeListIsTheSameOverEitherProtocolToTheServer(Version version) {
    Peer client = rig.start().connect(version);
    for (int i = 0; i < 4; i++) {
      String big =
          "{\"metadata\":{\"name\":\"m%d\"},\"data\":{\"a\":\"%s\"}}"
              .formatted(i, "x".repeat(500_000));
      assertThat(client.request("POST", maps, big, "authorization", token).json().has("data"))
          .isTrue();
    }
    Call overHttp2 = client.get(maps, "authorization", token);
    assertThat(overHttp2.json().path("items")).hasSize(4);
    int connections = rig.upstream.connections();

    rig.gate.expectedBytes = 2_000_000;
    client.get(maps, "authorization", token).bytes();
    Rig.until(() -> rig.upstream.connections() == connections + 1);
    for (int i = 0; i < 10; i++) {
      Call list = client.get(maps, "authorization", token);
      assertThat(list.json().path("items")).isEqualTo(overHttp2.json().path("items"));
      assertThat(list.headerNames()).containsExactlyInAnyOrderElementsOf(overHttp2.headerNames());
    }
  }

  @ParameterizedTest
  @EnumSource(Version.class)
  void uploadsHeadAndGzipWork(Version version) throws IOException {
    Peer client = rig.start().connect(version);
    String big =
        "{\"metadata\":{\"name\":\"big\"},\"data\":{\"a\":\"" + "x".repeat(900_000) + "\"}}";
    Call post =
        client.open(
            "POST",
            maps,
            false,
            "authorization",
            token,
            "expect",
            "100-continue",
            "content-type",
            "application/json");
    Rig.until(() -> post.interim.contains(100));
    assertThat(post.send(big).end().status()).isEqualTo(201);
    post.bytes();

    assertThat(client.open("HEAD", "/livez", true, "authorization", token).bytes()).isEmpty();

    Call list = client.get(maps, "authorization", token, "accept-encoding", "gzip");
    int size = new GZIPInputStream(new ByteArrayInputStream(list.bytes())).readAllBytes().length;
    assertThat(list.header("x-kubernetes-pf-flowschema-uid")).isNotNull();
    Rig.until(() -> rig.gate.lastPermit.events.contains("ended complete " + size));
  }

  @Test
  void protobufCreatesAreNamedAndProtobufWatchesFlow() {
    rig.gate.wantsNames = true;
    Peer client = rig.start().connect(Version.HTTP2);
    String other = "/api/v1/namespaces/" + SharedCluster.namespace("relay") + "/configmaps";
    String object = "{\"metadata\":{\"name\":\"copied\"}}";
    byte[] encoded =
        client
            .request(
                "POST", other + "?dryRun=All", object, "authorization", token, "accept", PROTOBUF)
            .bytes();
    Call watch = client.get(other + "?watch=1", "authorization", token, "accept", PROTOBUF);
    assertThat(watch.header("content-type")).startsWith(PROTOBUF);
    rig.gate.lastArrival = null;

    Call create =
        client.open("POST", other, false, "authorization", token, "content-type", PROTOBUF);

    assertThat(create.send(encoded).end().status()).isEqualTo(201);
    assertThat(rig.gate.lastArrival.createName()).isEqualTo("copied");
    assertThat(watch.awaitText("copied")).contains("\n\005ADDED");
  }

  @Test
  void aWebSocketWatchWorksWithItsTokenInTheSubprotocol() {
    String secret =
        Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString(plane.pki().token("bob").getBytes(ISO_8859_1));
    Call watch =
        rig.start()
            .connect(Version.HTTP1)
            .get(
                maps + "?watch=1",
                "connection",
                "Upgrade",
                "upgrade",
                "websocket",
                "origin",
                "https://localhost",
                "sec-websocket-version",
                "13",
                "sec-websocket-key",
                "dGhlIHNhbXBsZSBub25jZQ==",
                "sec-websocket-protocol",
                "base64url.bearer.authorization.k8s.io." + secret + ", base64.binary.k8s.io");
    assertThat(watch.status()).isEqualTo(101);
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("bob");
    plane.admin().create(maps, "{metadata: {name: seen}}");
    assertThat(watch.awaitText("\"seen\"")).contains("ADDED");
  }

  @Test
  void theAuditLogShowsTheAddressThatAListedBalancerStates() throws IOException {
    rig.balancers = List.of(IpNetwork.parse("127.0.0.0/8"));
    rig.start();
    String binary = "\r\n\r\n\0\r\nQUIT\n";
    Map<String, String> addresses =
        Map.of(
            "PROXY TCP4 192.0.2.7 192.0.2.1 5 443\r\n",
            "192.0.2.7",
            "PROXY TCP6 2001:db8::7 2001:db8::1 5 443\r\n",
            "2001:db8::7",
            binary + "\041\021\0\014\300\0\2\10\300\0\2\1\0\5\1\273",
            "192.0.2.8",
            binary + "\040\0\0\0",
            "127.0.0.1",
            "",
            "127.0.0.1");
    for (var each : addresses.entrySet()) {
      try (Peer client = connectAfter(each.getKey())) {
        String id = client.get(maps, "authorization", token).header("audit-id");
        Rig.eventually()
            .untilAsserted(
                () ->
                    assertThat(Files.readAllLines(plane.workspace().file("audit.log")))
                        .anyMatch(
                            line ->
                                line.contains(id)
                                    && line.contains("\"sourceIPs\":[\"" + each.getValue() + '"')));
      }
    }
  }

  @Test
  void nobodyElseMayStateAnAddress() {
    rig.balancers = List.of(IpNetwork.parse("10.0.0.0/8"));
    rig.start();
    assertThatIOException()
        .isThrownBy(() -> connectAfter("PROXY TCP4 192.0.2.7 192.0.2.1 5 443\r\n"));
  }

  /** Names are generated, so that a create that was applied twice leaves two objects. */
  @Test
  void noWriteIsAppliedTwiceOrFalselyAcknowledgedWhileConnectionsAreCut() throws IOException {
    long seed = Long.getLong("seed", 1);
    Map<Integer, Integer> answers = new ConcurrentHashMap<>();
    try (Middleman toServer =
        new Middleman(new InetSocketAddress(plane.url().getHost(), plane.url().getPort()))) {
      rig.location = new ClusterAccess.Location(Rig.url(toServer.address()), null, null, false);
      rig.start().connect(Version.HTTP2).get(maps, "authorization", token).bytes();
      Random cuts = new Random(seed);
      toServer.cuts = () -> cuts.nextInt(25) == 0;
      IntStream.range(0, 6)
          .mapToObj(
              writer -> Rig.background(() -> write(writer, new Random(seed + writer), answers)))
          .toList()
          .forEach(CompletableFuture::join);
    }

    Map<Integer, Long> stored =
        plane
            .admin()
            .get(maps)
            .path("items")
            .valueStream()
            .filter(item -> item.path("data").has("n"))
            .collect(
                Collectors.groupingBy(
                    item -> item.path("data").path("n").asInt(), Collectors.counting()));
    assertThat(stored.values()).as("copies, with -Dseed=%d", seed).containsOnly(1L);
    List<Integer> acknowledged = new ArrayList<>(answers.keySet());
    acknowledged.removeIf(number -> answers.get(number) != 201);
    assertThat(stored.keySet()).containsAll(acknowledged);
    assertThat(stored.keySet())
        .as("cuts between storing and answering")
        .anyMatch(n -> answers.get(n) == 502);
  }

  /** Like client-go, sends again whatever is answered with Retry-After. Status 0 is no answer. */
  private void write(int writer, Random random, Map<Integer, Integer> answers) {
    Version version = writer % 2 == 0 ? Version.HTTP1 : Version.HTTP2;
    Peer client = rig.connect(version);
    for (int number = writer * 50; number < (writer + 1) * 50; number++) {
      String body = "{\"metadata\":{\"generateName\":\"w-\"},\"data\":{\"n\":\"" + number + "\"}}";
      long deadline = System.nanoTime() + Rig.TIMEOUT.toNanos();
      Call call;
      do {
        call = client.request("POST", maps, body, "authorization", token);
        boolean leaves = random.nextInt(40) == 0;
        if (leaves) {
          client.close();
        }
        if (call.awaitEnd() == Call.End.BROKEN || leaves) {
          client = rig.connect(version);
        }
      } while (call.hasHeaders()
          && call.header("retry-after") != null
          && System.nanoTime() < deadline);
      answers.put(number, call.hasHeaders() ? call.status() : 0);
    }
  }

  private Peer connectAfter(String header) throws IOException {
    Socket socket = new Socket(rig.relay.address().getAddress(), rig.relay.address().getPort());
    socket.getOutputStream().write(header.getBytes(ISO_8859_1));
    return Tls.over(socket, Tls.context(rig.servingAuthority, null), Version.HTTP2);
  }
}
