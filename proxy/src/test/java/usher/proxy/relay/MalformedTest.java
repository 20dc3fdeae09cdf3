package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Http1Peer;
import usher.proxy.relay.rig.Http2Peer;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;

/** Requests that are badly formed or too large, and HTTP/1.1's odd corners. */
class MalformedTest {
  private static final String POST = "POST /api/v1/pods HTTP/1.1\r\nHost: a\r\n";

  private final Rig rig = new Rig();

  @BeforeEach
  void start() {
    rig.scripted(Peer.Version.HTTP2).start();
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void ambiguousFramingGetsA400AndAClosedConnection() {
    for (String request :
        List.of(
            POST + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
            POST + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
            POST + "Content-Length: +1\r\n\r\na",
            POST + "Content-Length: -1\r\n\r\n",
            POST + "Content-Length : 1\r\n\r\na",
            POST + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
            POST + "Transfer-Encoding: identity\r\n\r\n",
            POST + "X: a\nContent-Length: 1\r\n\r\na",
            POST + "X: a\rContent-Length: 1\r\n\r\na",
            POST + "Authorization: Bearer secret\0\r\n\r\n",
            POST + "Host: b\r\n\r\n",
            "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
            "GET / HTTP/1.1\r\n\r\n",
            "GET / HTTP/3.0\r\nHost: a\r\n\r\n",
            "GET /a b HTTP/1.1\r\nHost: a\r\n\r\n",
            "nonsense\r\n\r\n")) {
      assertRefusedAndClosed(request, 400);
    }
    assertThat(rig.gate.arrivals).isEmpty();
  }

  @Test
  void aBadChunkGetsA400AndNeverReachesTheServerAsAWholeRequest() {
    for (String chunks :
        List.of("zz\r\n", "1\r\nabc\r\n0\r\n\r\n", "1\na\r\n0\r\n\r\n", "fffffffff\r\n")) {
      assertRefusedAndClosed(POST + "Transfer-Encoding: chunked\r\n\r\n" + chunks, 400);
    }
    assertThat(rig.server.requests).allMatch(seen -> seen.awaitEnd() == Call.End.BROKEN);
  }

  @Test
  void oversizedTargetsAndHeadersAreRefused() {
    for (Peer.Version version : Peer.Version.values()) {
      Call target =
          rig.connect(version).get("/" + "a".repeat(RelayLimits.DEFAULT.targetBytes() + 99));
      assertThat(target.status()).isEqualTo(414);
      assertThat(target.json().path("kind").asString()).isEqualTo("Status");
      Call headers =
          rig.connect(version).get("/", "x", "a".repeat(RelayLimits.DEFAULT.headerBytes() + 1));
      assertThat(headers.status()).isEqualTo(431);
      assertThat(headers.json().path("code").asInt()).isEqualTo(431);
    }
  }

  @Test
  void aMalformedStreamGetsA400AndHarmsNoOther() {
    Http2Peer client = (Http2Peer) rig.connect(Peer.Version.HTTP2);
    Call neighbour = client.get("/version", ALICE);
    Call seen = rig.server.next();
    List<Call> bad =
        List.of(
            client.get("/%zz"),
            client.get("relative"),
            client.get("/a HTTP/1.1\r\nImpersonate-User: admin\r\n\r\nGET /"),
            client.get("/a b"),
            client.open("GET / HTTP/1.1\r\nX:", "/", true),
            client.open("CONNECT", "/", true),
            client.get("/", "x", "a\r\nImpersonate-User: admin"),
            client.get("/", "x: a\r\nimpersonate-user", "admin"),
            client.get("/", "transfer-encoding", "chunked"),
            client.get("/", "connection", "upgrade"),
            client.get("/", "content-length", "many"),
            client.get("/", "content-length", "5"),
            client.open(List.of(Map.entry(":method", "GET")), true),
            client.open(
                List.of(
                    Map.entry(":method", "GET"), Map.entry(":scheme", "https"),
                    Map.entry(":path", "/"), Map.entry("X-Remote-User", "admin")),
                true));
    assertThat(bad.stream().map(Call::status)).containsOnly(400);
    assertThat(rig.gate.arrivals).hasSize(1);
    assertThat(rig.relay.stats().malformedRequests()).isEqualTo(bad.size());

    Call tooLong = client.open("POST", MAPS, false, "content-length", "1").send("ab").end();
    assertThat(tooLong.status()).isEqualTo(400);
    seen.reply(200, "{}");
    assertThat(neighbour.status()).isEqualTo(200);
  }

  @Test
  void hopByHopHeadersStayOnTheirConnection() {
    Peer client = rig.connect(Peer.Version.HTTP1, Rig.AUTHORITY.issueClient("dave"));
    client.get(
        "/version",
        "Connection",
        "X-Test, Impersonate-User, :path,",
        "X-Test",
        "1",
        "Keep-Alive",
        "5",
        "Proxy-Authorization",
        "x",
        "TE",
        "gzip");
    Call seen = rig.server.next();
    assertThat(seen.headerNames())
        .doesNotContain("x-test", "connection", "keep-alive", "proxy-authorization", "te");
    assertThat(seen.headers("impersonate-user")).containsExactly("dave");
  }

  @Test
  void pipelinedRequestsAreAnsweredInOrder() {
    rig.server.script = seen -> seen.reply(200, seen.target());
    Peer client = rig.connect(Peer.Version.HTTP1);
    List<Call> calls =
        List.of(client.get("/1"), client.get("/%zz"), client.get("https://usher/3?a"));
    assertThat(calls.get(0).text()).isEqualTo("/1");
    assertThat(calls.get(1).status()).isEqualTo(400);
    assertThat(calls.get(2).text()).isEqualTo("/3?a");
  }

  @Test
  void anHttp10ClientGetsABodyThatEndsWithTheConnection() {
    Call whole = ((Http1Peer) rig.connect(Peer.Version.HTTP1)).raw("GET /version HTTP/1.0\r\n\r\n");
    rig.server.next().reply(200, "{}");
    assertThat(whole.text()).isEqualTo("{}");
    assertThat(whole.header("transfer-encoding")).isNull();

    Call cut = ((Http1Peer) rig.connect(Peer.Version.HTTP1)).raw("GET /version HTTP/1.0\r\n\r\n");
    Call seen = rig.server.next().respond(200).send("half");
    cut.awaitText("half");
    seen.reset();
    assertThat(cut.awaitEnd()).isEqualTo(Call.End.BROKEN);
  }

  @Test
  void plainHttpIsToldThatThePortSpeaksTls() throws IOException {
    try (Socket socket =
        new Socket(rig.relay.address().getAddress(), rig.relay.address().getPort())) {
      socket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.UTF_8));
      assertThat(socket.getInputStream())
          .asString(StandardCharsets.UTF_8)
          .contains(" 400 ", "HTTPS");
    }
  }

  private void assertRefusedAndClosed(String request, int status) {
    Http1Peer client = (Http1Peer) rig.connect(Peer.Version.HTTP1);
    Call call = client.raw(request + "GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n");
    assertThat(call.status()).as(request).isEqualTo(status);
    assertThat(call.text()).contains("usher").doesNotContain("secret");
    assertThat(call.header("connection")).as(request).isEqualTo("close");
    Rig.until(client::isClosed);
  }
}
