package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.noise;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;

/** Upgrades, to a server that prefers HTTP/2. */
class TunnelTest {
  private static final String EXEC =
      "/api/v1/namespaces/a/pods/p/exec?command=" + "x".repeat(12_000);

  private final Rig rig = new Rig();
  private Peer client;

  @BeforeEach
  void start() {
    client = rig.scripted(Peer.Version.HTTP2).start().connect(Peer.Version.HTTP1);
  }

  @AfterEach
  void stop() {
    rig.server.close();
    rig.close();
  }

  @Test
  void theUpgradePassesWithItsProtocolsAndTheBytesThatCameWithThe101() {
    Call call = exec(client);
    Call seen = rig.server.next();
    assertThat(seen.peer.version()).isEqualTo(Peer.Version.HTTP1);
    assertThat(seen.target()).isEqualTo(EXEC);
    assertThat(seen.header("connection")).isEqualTo("Upgrade");
    assertThat(seen.header("upgrade")).isEqualTo("SPDY/3.1");
    assertThat(seen.headers("x-stream-protocol-version")).containsExactly("v5", "v4");
    assertThat(seen.headerNames()).doesNotContain("x-remote-user", "transfer-encoding");

    seen.peer.write("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n\0first");

    assertThat(call.awaitText("first")).isEqualTo("\0first");
    assertThat(call.header("connection")).isEqualTo("Upgrade");
    assertThat(call.header("upgrade")).isEqualTo("SPDY/3.1");
    assertThat(rig.relay.stats().tunnels()).isEqualTo(1);
  }

  @Test
  void bytesSentBeforeThe101WaitForIt() {
    Call call = exec(client).send("early");
    Call seen = rig.server.next();
    rig.awaitSweep();
    assertThat(seen.size()).isZero();
    accept(seen).awaitText("early");
    assertThat(call.status()).isEqualTo(101);
  }

  @Test
  void aRefusedUpgradeIsRelayedWholeAndWhatFollowsIsARequestAgain() {
    Call call = exec(client);
    Call next = client.get("/version", "x-remote-user", "admin");
    Call refusing = rig.server.next();
    refusing.respond(403, "content-length", "2").send("no");
    assertThat(call.status()).isEqualTo(403);
    assertThat(call.text()).isEqualTo("no");

    Call seen = rig.server.next();
    assertThat(seen.peer).isNotSameAs(refusing.peer);
    assertThat(seen.header("x-remote-user")).isNull();
    assertThat(rig.gate.lastArrival.request().path()).isEqualTo("/version");
    seen.reply(200, "{}");
    assertThat(next.status()).isEqualTo(200);
  }

  // Whether the half-close finds usher's reading paused is a matter of timing.
  @RepeatedTest(8)
  void theServerCanAnswerAfterTheClientsHalfCloseInTcp() throws IOException {
    Call call = exec(client);
    Call seen = accept(rig.server.next());
    call.status();
    call.send(noise(3_000_000));
    client.shutDownTransport();
    assertThat(seen.bytes()).isEqualTo(noise(3_000_000));
    seen.send(noise(2_000_000)).end();
    assertThat(call.bytes()).isEqualTo(noise(2_000_000));
  }

  @Test
  void allThatAClientSentBeforeClosingTlsIsDelivered() {
    Call call = exec(client);
    Call seen = accept(rig.server.next());
    call.status();
    call.send(noise(3_000_000)).end();
    assertThat(seen.bytes()).isEqualTo(noise(3_000_000));
    seen.end();
    Rig.until(() -> rig.relay.stats().tunnels() == 0);
  }

  @Test
  void theClientCanSendAfterTheServersHalfClose() {
    Call call = exec(client);
    Call seen = accept(rig.server.next());
    seen.send(noise(3_000_000)).end();
    assertThat(call.bytes()).isEqualTo(noise(3_000_000));
    call.send(noise(2_000_000)).end();
    assertThat(seen.bytes()).isEqualTo(noise(2_000_000));
  }

  @Test
  void aSlowReaderGetsAllThatAClosedServerSent() {
    Call call = exec(client).pause();
    Call seen = accept(rig.server.next());
    Rig.background(() -> seen.send(noise(12_000_000)).peer.close());
    Rig.until(() -> rig.gate.lastPermit.events.contains("paused"));
    assertThat(call.resume().bytes()).isEqualTo(noise(12_000_000));
  }

  @Test
  void aWebSocketsTokenIsFoundInItsSubprotocol() {
    String token =
        Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString("bob-token".getBytes(StandardCharsets.UTF_8));
    String offered = "v5.channel.k8s.io, base64url.bearer.authorization.k8s.io." + token;
    client.get(
        WatchTest.WATCH,
        "connection",
        "keep-alive, Upgrade",
        "upgrade",
        "websocket",
        "sec-websocket-protocol",
        offered);
    Call seen = rig.server.next();
    assertThat(seen.header("sec-websocket-protocol")).isEqualTo(offered);
    assertThat(seen.header("authorization")).isNull();
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("bob");
  }

  @Test
  void anUpgradeToHttp2IsNotPassedOn() {
    client.get(
        "/version",
        "connection",
        "Upgrade, HTTP2-Settings",
        "upgrade",
        "h2c",
        "http2-settings",
        "");
    assertThat(rig.server.next().headerNames())
        .doesNotContain("upgrade", "connection", "http2-settings");
  }

  static Call exec(Peer client) {
    return client.open(
        "POST",
        EXEC,
        true,
        ALICE[0],
        ALICE[1],
        "Connection",
        "Upgrade",
        "Upgrade",
        "SPDY/3.1",
        "X-Stream-Protocol-Version",
        "v5",
        "X-Stream-Protocol-Version",
        "v4",
        "X-Remote-User",
        "admin");
  }

  static Call accept(Call seen) {
    return seen.respond(101, "connection", "Upgrade", "upgrade", "SPDY/3.1");
  }
}
