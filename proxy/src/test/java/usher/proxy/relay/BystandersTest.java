package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.ForwardingTest.noise;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Http2Peer;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.ScriptedServer;

/** What one client does, or what happens to it, costs the others nothing. */
class BystandersTest {
  private static final int REFUSED_STREAM = 7;
  private static final int MANY = 1 << 26;
  private static final String[] MALLORY = {"authorization", "Bearer mallory-token"};

  private final Rig rig = new Rig().scripted(Version.HTTP2);

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void unreadStreamsAreTakenFromWhoeverLeavesMost() {
    rig.limits = new RelayLimits(MANY, MANY, MANY, 3_000_000, MANY, MANY, MANY, MANY, MANY);
    rig.start().server.script = seen -> seen.respond(200).send(noise(2_000_000)).end();
    Call paged = rig.connect(Version.HTTP2).get(WatchTest.LOG, ALICE).pause();
    Rig.until(() -> rig.gate.lastPermit != null && rig.gate.lastPermit.events.contains("paused"));
    rig.skipAndSweep(Duration.ofSeconds(2));

    for (int i = 0; i < 4; i++) {
      Peer flood = rig.connect(Version.HTTP2);
      Stream.generate(() -> flood.get(WatchTest.LOG, MALLORY)).limit(20).forEach(Call::pause);
    }
    Rig.until(
        () -> {
          rig.skipAndSweep(Duration.ofSeconds(1));
          return rig.relay.stats().stalledReaders() >= 40;
        });

    assertThat(paged.resume().bytes()).hasSize(2_000_000);
  }

  @Test
  void aLargeWriteThatAGoAwayCatchesIsSentAgain() {
    Call post = rig.start().connect(Version.HTTP2).open("POST", MAPS, false, ALICE);
    Call seen = rig.server.next();
    post.send(noise(700_000)).end();
    seen.bytes();
    ((Http2Peer) seen.peer).reset(seen, REFUSED_STREAM);

    Call again = rig.server.next();
    again.reply(201, "" + again.bytes().length);
    assertThat(post.text()).isEqualTo("700000");
  }

  @Test
  void neitherAReviewNorARequestIsLostToOneGoAwayAfterAnother() {
    rig.server.reviews = seen -> unlessShared(seen, ScriptedServer::review);
    rig.server.script = seen -> unlessShared(seen, alone -> alone.reply(201, alone.text()));

    assertThat(rig.start().connect(Version.HTTP2).request("POST", MAPS, "{}", ALICE).status())
        .isEqualTo(201);
    assertThat(rig.gate.lastArrival.user().name()).isEqualTo("alice");
  }

  @Test
  void aRequestWhoseSweepFailsIsResetAndTheSweepGoesOn() {
    rig.threads = 1;
    rig.gate.wantsNames = true;
    rig.gate.holds =
        arrival -> {
          throw new OutOfMemoryError("as from a direct buffer");
        };
    Peer client = rig.start().connect(Version.HTTP2);
    Call failing = client.open("POST", MAPS, false, ALICE);
    rig.skipAndSweep(Duration.ofSeconds(1));
    assertThat(failing.awaitEnd()).isEqualTo(Call.End.BROKEN);

    rig.skipAndSweep(Duration.ofMinutes(3));
    Rig.until(client::isClosed);
  }

  @Test
  void aServerThatReturnsWhileARequestIsJudgedGetsItAsWhomItAskedToBe() {
    InetSocketAddress address = rig.server.address();
    Consumer<Call> allow = review -> review.reply(201, "{\"status\":{\"allowed\":true}}");
    rig.server.reviews = allow;
    Peer client = rig.start().connect(Version.HTTP2, Rig.AUTHORITY.issueClient("dave"));
    client.get(MAPS, "impersonate-user", "carol");
    rig.server.next().reply(200, "{}");
    rig.server.close();
    Rig.until(() -> client.get(MAPS).status() == 429 && !rig.upstream.available());

    // The rule that denied it has gone by its turn, and the server is back.
    rig.gate.denies = true;
    rig.gate.holds = arrival -> true;
    client.get(MAPS, "impersonate-user", "carol");
    Rig.until(() -> rig.gate.waiting.size() == 1);
    rig.server = new ScriptedServer(Version.HTTP2, address);
    Rig.until(rig.upstream::available);
    rig.gate.releaseAll();

    assertThat(rig.server.next().headers("impersonate-user")).containsExactly("carol");
  }

  /** From 1.36 the server gives a bare node's name its group, if whoever asks has earned that. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNodesNameGetsTheGroupThatTheServerAddsOnlyIfTheCallerWould(boolean earned) {
    rig.server.reviews =
        review ->
            review.reply(
                201,
                review.target().contains("selfsubject")
                    ? "{\"status\":{\"userInfo\":{\"username\":\"system:node:n\",\"groups\":[\"system:nodes\",\"system:authenticated\"]}}}"
                    : "{\"status\":{\"allowed\":"
                        + (earned || review.text().contains("\"users\""))
                        + "}}");
    rig.start()
        .connect(Version.HTTP2, Rig.AUTHORITY.issueClient("dave"))
        .get(MAPS, "impersonate-user", "system:node:n");

    List<String> groups =
        earned ? List.of("system:nodes", "system:authenticated") : List.of("system:authenticated");
    assertThat(rig.server.next().headers("impersonate-group")).isEqualTo(groups);
    assertThat(rig.gate.lastArrival.user().groups()).isEqualTo(groups);
  }

  @Test
  void anAggregatedApisTunnelKeepsItsProtocolAndMayBeSilent() {
    Call console =
        rig.start()
            .connect(Version.HTTP1)
            .open(
                "GET",
                "/apis/vms.test/v1/machines/m/console",
                true,
                ALICE[0],
                ALICE[1],
                "connection",
                "Upgrade",
                "upgrade",
                "tcp");
    Call seen = rig.server.next().respond(101, "upgrade", "tcp");
    assertThat(console.header("upgrade")).isEqualTo("tcp");

    rig.skipAndSweep(Duration.ofMinutes(6));
    seen.send("login:");
    console.awaitText("login:");
    seen.peer.close();
  }

  private static void unlessShared(Call seen, Consumer<Call> answer) {
    if (seen.peer instanceof Http2Peer shared) {
      shared.reset(seen, REFUSED_STREAM);
    } else {
      answer.accept(seen);
    }
  }
}
