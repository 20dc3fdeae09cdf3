package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.ForwardingTest.noise;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import usher.core.request.Reason;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Http2Peer;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;

/** Each bound, made small, with a quiet client that is still served. */
class LimitsTest {
  private static final int MANY = 1 << 26;

  private final Rig rig = new Rig();
  private final List<Socket> sockets = new ArrayList<>();

  @AfterEach
  void stop() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
    rig.close();
  }

  @Test
  void largeQueuedBodiesAreRefusedWhileSmallOnesStillFit() {
    start(new RelayLimits(MANY, MANY, 400_000, MANY, MANY, MANY, MANY, MANY, MANY));
    rig.gate.holds = arrival -> true;
    Peer client = rig.connect(Version.HTTP2);
    List<Call> posts =
        Stream.generate(() -> client.open("POST", MAPS, false, ALICE)).limit(6).toList();
    Rig.until(() -> rig.gate.waiting.size() == 6);
    posts.forEach(post -> post.send(noise(60_000)));

    assertThat(posts.get(5).status()).isEqualTo(429);
    assertThat(posts.get(5).text()).contains("(memory)");
    assertThat(rig.refusals).containsEntry(Reason.MEMORY, 2L);
    Call small = rig.connect(Version.HTTP2).request("PUT", MAPS + "/a", "x".repeat(10_000), ALICE);
    Rig.until(() -> rig.relay.stats().heldBodyBytes() > 250_000);
    rig.gate.releaseAll();
    assertThat(small.status()).isEqualTo(200);
  }

  @Test
  void oneConnectionsWaitingHeadsCannotTakeAllTheMemory() {
    start(new RelayLimits(MANY, MANY, 400_000, MANY, MANY, MANY, MANY, MANY, MANY));
    assertFloodLeavesRoom(1000);
  }

  @Test
  void oneConnectionCannotTakeAllTheOpenRequests() {
    start(new RelayLimits(MANY, MANY, MANY, MANY, MANY, MANY, 400, MANY, MANY));
    assertFloodLeavesRoom(600);
  }

  @Test
  void aQueuedHttp1UploadIsHeldBackByTheSocket() {
    start(RelayLimits.DEFAULT);
    rig.gate.holds = arrival -> true;
    Call post = rig.connect(Version.HTTP1).open("POST", MAPS, false, ALICE);
    Rig.background(() -> post.send(noise(3_000_000)).end());
    Rig.until(() -> rig.relay.stats().heldBodyBytes() > 65_535);
    rig.awaitSweep();
    assertThat(rig.relay.stats().heldBodyBytes()).isLessThan(200_000);
    rig.server.script = seen -> seen.reply(200, "" + seen.bytes().length);
    rig.gate.releaseAll();
    assertThat(post.text()).isEqualTo("3000000");
  }

  @Test
  void unfinishedHeadsCountAgainstTheSameBudget() {
    start(new RelayLimits(MANY, MANY, 400_000, MANY, MANY, MANY, MANY, MANY, MANY));
    Peer client = rig.connect(Version.HTTP1);
    client.write("GET / HTTP/1.1\r\nX: " + "a".repeat(500_000));
    Rig.until(client::isClosed);
    assertServed();
  }

  @Test
  void theOldestSilentConnectionGivesWayAtTheLimit() throws IOException {
    start(new RelayLimits(MANY, MANY, MANY, MANY, 5, MANY, MANY, MANY, MANY));
    Peer established = assertServed();
    for (int i = 0; i < 20; i++) {
      silent();
    }
    assertClosed(sockets.get(15));
    assertServed();
    assertThat(established.get("/version", ALICE).status()).isEqualTo(200);
    assertThat(rig.relay.stats().connections()).isEqualTo(5);
  }

  @Test
  void theOldestUnfinishedHandshakeGivesWayAtTheLimit() throws IOException {
    start(new RelayLimits(MANY, MANY, MANY, MANY, MANY, 3, MANY, MANY, MANY));
    for (int i = 0; i < 10; i++) {
      silent().getOutputStream().write(0x16);
    }
    Rig.until(() -> rig.relay.stats().connections() == 3);
    assertServed();
  }

  @Test
  void slowHandshakesSlowHeadsAndIdleConnectionsAreClosedInTurn() throws IOException {
    start(RelayLimits.DEFAULT);
    Peer idle1 = assertServed();
    Http2Peer idle2 = (Http2Peer) rig.connect(Version.HTTP2);
    Peer slow1 = rig.connect(Version.HTTP1);
    Peer slow2 = rig.connect(Version.HTTP2);
    Socket silent = silent();
    rig.awaitSweep();
    slow1.write("GET / HTTP/1.1\r\nHost");
    slow2.write("\0\0\7\1\4\0\0\0\1a");

    rig.skipAndSweep(ClientConnection.HANDSHAKE_TIME);
    assertClosed(silent);
    assertThat(rig.relay.stats().connections()).isEqualTo(4);

    rig.skipAndSweep(ClientConnection.HEADER_TIME);
    Rig.until(() -> slow1.isClosed() && slow2.isClosed());
    assertThat(rig.relay.stats().connections()).isEqualTo(2);

    rig.skipAndSweep(
        ClientConnection.IDLE_TIME.minus(ClientConnection.HEADER_TIME).minusSeconds(9));
    Rig.until(() -> idle1.isClosed() && idle2.isClosed());
    assertThat(idle2.goAwayReceived).isTrue();
  }

  @Test
  void streamsPastTheLimitAreRefusedAndEndlessResetsCloseTheConnection() {
    start(new RelayLimits(MANY, MANY, MANY, MANY, MANY, MANY, MANY, 3, 10));
    rig.gate.holds = arrival -> arrival.request().isList();
    Peer client = rig.connect(Version.HTTP2);
    List<Call> calls = Stream.generate(() -> client.get(MAPS, ALICE)).limit(4).toList();
    assertThat(calls.get(3).awaitEnd()).isEqualTo(Call.End.BROKEN);
    Rig.until(() -> rig.gate.waiting.size() == 3);

    calls.forEach(Call::reset);
    for (int i = 0; i < 10; i++) {
      client.get(MAPS, ALICE).reset();
    }
    Rig.until(client::isClosed);
    assertServed();
  }

  @Test
  void requestsPastTheLimitInAllAreRefused() {
    start(new RelayLimits(MANY, MANY, MANY, MANY, MANY, MANY, 4, MANY, MANY));
    rig.gate.holds = arrival -> true;
    Peer client = rig.connect(Version.HTTP2);
    List<Call> calls = Stream.generate(() -> client.get(MAPS, ALICE)).limit(5).toList();
    assertThat(calls.get(4).text()).contains("memory", "open requests");
    Rig.until(() -> rig.gate.waiting.size() == 4);
  }

  @Test
  void stalledReadersAreCutEarlyWhenTheyHoldTooMuch() {
    start(new RelayLimits(MANY, MANY, MANY, 50_000, MANY, MANY, MANY, MANY, MANY));
    rig.server.script = seen -> seen.respond(200).send(noise(2_000_000));
    Call log = rig.connect(Version.HTTP2).get(WatchTest.LOG, ALICE).pause();
    assertThat(log.awaitEnd()).isEqualTo(Call.End.BROKEN);
    assertThat(rig.relay.stats().stalledReaders()).isEqualTo(1);
  }

  @Test
  void aFullSocketIsClosedWhenItHoldsTooMuchSinceAResetFreesNothing() {
    start(new RelayLimits(MANY, MANY, MANY, 10_000, MANY, MANY, MANY, MANY, MANY));
    rig.server.script = null;
    Http2Peer client = (Http2Peer) rig.connect(Version.HTTP2);
    Runnable readAgain = client.stopReading();
    client.get(WatchTest.LOG, ALICE);
    Call seen = rig.server.next();
    Rig.background(() -> seen.respond(200).send(noise(20_000_000)));
    seen.awaitCancel();
    Rig.until(() -> rig.relay.stats().connections() == 0);
    readAgain.run();
    Rig.until(client::isClosed);
  }

  @Test
  void aRequestWaitsForItsTokensReviewOnlyBrieflyAndForThatOfItsAsUpToItsWaitLimit() {
    start(RelayLimits.DEFAULT);
    rig.server.reviews = unanswered -> {};
    Call byToken = rig.connect(Version.HTTP2).get(MAPS + "?timeout=20s", ALICE);
    Call asCarol =
        rig.connect(Version.HTTP2, Rig.AUTHORITY.issueClient("dave"))
            .get(MAPS + "?timeout=20s", "impersonate-user", "carol");
    rig.skipAndSweep(Duration.ofMillis(500));
    assertThat(byToken.status()).isEqualTo(200);

    rig.skipAndSweep(Duration.ofSeconds(5));
    assertThat(asCarol.status()).isEqualTo(429);
    assertThat(asCarol.text()).contains("time-out");
    assertThat(rig.gate.arrivals)
        .singleElement()
        .matches(arrival -> arrival.user().name().startsWith("usher:unverified"));
  }

  private void start(RelayLimits limits) {
    rig.limits = limits;
    rig.threads = 1;
    rig.scripted(Version.HTTP2).start().server.script = seen -> seen.reply(200, "{}");
  }

  private void assertFloodLeavesRoom(int requests) {
    rig.gate.holds = arrival -> arrival.request().isList();
    Peer flood = rig.connect(Version.HTTP2);
    List<Call> calls = Stream.generate(() -> flood.get(MAPS)).limit(requests).toList();
    calls.get(requests - 1).awaitEnd();
    assertThat(rig.refusals).containsKey(Reason.MEMORY);
    assertServed();
  }

  private Socket silent() throws IOException {
    Socket socket = new Socket(rig.relay.address().getAddress(), rig.relay.address().getPort());
    sockets.add(socket);
    return socket;
  }

  private static void assertClosed(Socket socket) throws IOException {
    socket.setSoTimeout((int) Rig.TIMEOUT.toMillis());
    assertThat(socket.getInputStream().read()).isEqualTo(-1);
  }

  private Peer assertServed() {
    Peer client = rig.connect(Version.HTTP1);
    assertThat(client.get("/version", ALICE).text()).isEqualTo("{}");
    return client;
  }
}
