package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.WatchTest.EVENT;
import static usher.proxy.relay.WatchTest.WATCH;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Http2Peer;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.ScriptedServer;

/** A server that goes away or falls silent, and usher's own going away. */
class FaultsTest {
  private final Rig rig = new Rig();
  private Http2Peer client;

  @BeforeEach
  void start() {
    client = (Http2Peer) rig.scripted(Version.HTTP2).start().connect(Version.HTTP2);
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void whileNoServerAnswersRequestsFailFastAndTheirReturnIsSpread() {
    rig.server.close();
    assertThat(client.request("POST", MAPS, "{}", ALICE).text()).contains("no-upstream");
    Rig.until(() -> !rig.upstream.available());
    rig.gate.arrivals.clear();

    List<Call> crowd = Stream.generate(() -> client.get(WATCH, ALICE)).limit(1500).toList();
    assertThat(crowd.stream().map(Call::status)).containsOnly(429);
    Set<String> waits =
        crowd.stream().map(call -> call.header("retry-after")).collect(Collectors.toSet());
    assertThat(waits).contains("1", "2", "3", "4");
    assertThat(rig.gate.arrivals).isEmpty();
    assertThat(rig.upstream.apiClient().call("GET", "/version", null, Rig.TIMEOUT))
        .failsWithin(Rig.TIMEOUT)
        .withThrowableThat()
        .withMessageContaining("Connection refused");

    rig.server = new ScriptedServer(Version.HTTP2, rig.server.address());
    rig.server.script = seen -> seen.reply(200, "{}");
    Rig.until(rig.upstream::available);
    assertThat(client.get("/version", ALICE).status()).isEqualTo(200);
  }

  @Test
  void errorsAndResetsFromTheServerNeverOpenTheBreaker() {
    for (int i = 0; i < 30; i++) {
      Call call = client.get("/apis/broken.example.com/v1/things", ALICE);
      Call seen = rig.server.next();
      if (i % 2 == 0) {
        seen.reply(503, "{}");
      } else {
        seen.reset();
      }
      assertThat(call.status()).isEqualTo(i % 2 == 0 ? 503 : 502);
      assertThat(rig.upstream.available()).isTrue();
    }
  }

  @Test
  void aSilentConnectionIsPingedAndClosedOnlyIfThatGoesUnanswered() {
    Call watch = client.get(WATCH, ALICE);
    Http2Peer server = (Http2Peer) WatchTest.begin(rig.server.next()).send(EVENT).peer;
    watch.awaitText(EVENT);
    rig.awaitSweep();
    rig.skipUpstream(Duration.ofSeconds(5));
    Rig.until(() -> server.pings.get() == 1);
    rig.awaitSweep();

    server.answersPings = false;
    rig.skipUpstream(Duration.ofSeconds(20));
    Rig.until(() -> server.pings.get() == 2);
    assertThat(watch.isOpen()).isTrue();
    rig.skipUpstream(Duration.ofSeconds(15));

    assertThat(watch.text()).isEqualTo(EVENT);
    Rig.until(server::isClosed);
  }

  @Test
  void idleConnectionsToTheServerAreClosed() {
    rig.server.script = seen -> seen.reply(200, "{}");
    client.get("/version", ALICE).bytes();
    client.get("/version").bytes();
    assertThat(rig.upstream.connections()).isEqualTo(3);
    rig.awaitSweep();
    rig.skipUpstream(Duration.ofSeconds(45));
    Rig.until(() -> rig.server.connections.stream().allMatch(Peer::isClosed));
  }

  @Test
  void aDrainLetsRequestsFinishAndEndsWatchesCleanlyOverTime() {
    List<Call> watches = Stream.generate(() -> client.get(WATCH, ALICE)).limit(200).toList();
    Stream.generate(rig.server::next)
        .limit(200)
        .forEach(seen -> WatchTest.begin(seen).send(EVENT + "{"));
    watches.forEach(watch -> watch.awaitText(EVENT));
    Peer idle = rig.connect(Version.HTTP1);
    Call write = rig.connect(Version.HTTP1).request("POST", MAPS, "{}", ALICE);
    Call slow = rig.server.next();
    rig.gate.holds = arrival -> true;
    Call queued = client.get("/version", ALICE);
    Call queuedWatch = client.get(WATCH, ALICE);
    Rig.until(() -> rig.gate.waiting.size() == 2);

    CompletableFuture<Void> drained = rig.relay.drain(Duration.ofMinutes(1));

    assertThatThrownBy(() -> rig.connect(Version.HTTP1)).hasCauseInstanceOf(ConnectException.class);
    Rig.until(() -> client.goAwayReceived && idle.isClosed());
    rig.skipAndSweep(Duration.ofSeconds(2));
    assertThat(watches).anyMatch(Call::isOpen);
    Rig.until(() -> !watches.stream().allMatch(Call::isOpen));
    rig.skip(Duration.ofSeconds(10));
    assertThat(watches.stream().map(Call::text)).containsOnly(EVENT);

    rig.gate.releaseAll();
    rig.server.next().reply(200, "{}");
    assertThat(queued.status()).isEqualTo(200);
    assertThat(queuedWatch.text()).contains("shutting-down");
    assertThat(drained).isNotDone();
    slow.reply(201, "{}");
    assertThat(write.text()).isEqualTo("{}");
    assertThat(write.header("connection")).isEqualTo("close");
    assertThat(drained).succeedsWithin(Rig.TIMEOUT);
  }

  @Test
  void aDrainRefusesWhatIsStillQueuedAndEndsOnTime() {
    Call stuck = client.request("POST", MAPS, "{}", ALICE);
    rig.server.next();
    Call exec = TunnelTest.exec(rig.connect(Version.HTTP1));
    TunnelTest.accept(rig.server.next()).send("last words");
    exec.awaitText("last words");
    rig.gate.holds = arrival -> true;
    Call queued = client.request("POST", MAPS, "{}", ALICE);
    Rig.until(() -> rig.gate.waiting.size() == 1);

    CompletableFuture<Void> drained = rig.relay.drain(Duration.ofMinutes(3));
    rig.skip(Duration.ofSeconds(145));

    assertThat(queued.status()).isEqualTo(429);
    assertThat(queued.header("retry-after")).isNotNull();
    assertThat(exec.text()).isEqualTo("last words");
    assertThat(drained).isNotDone();
    rig.skip(Duration.ofSeconds(35));
    assertThat(drained).succeedsWithin(Rig.TIMEOUT);
    assertThat(stuck.hasHeaders()).as("it may have been applied, so no 429").isFalse();
  }
}
