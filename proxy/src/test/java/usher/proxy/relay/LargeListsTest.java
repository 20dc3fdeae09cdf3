package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.ForwardingTest.noise;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;

/** Lists that are known to be large go to the server over HTTP/1.1, and lose nothing by it. */
class LargeListsTest {
  private final Rig rig = new Rig();
  private Peer client;

  private record Relayed(Call call, Call seen) {
    Version version() {
      return seen.peer.version();
    }

    void finish() {
      seen.reply(200, "{}");
      assertThat(call.text()).isEqualTo("{}");
    }
  }

  @BeforeEach
  void start() {
    client = rig.scripted(Version.HTTP2).start().connect(Version.HTTP2);
    rig.gate.expectedBytes = 5_000_000;
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void theFirstWaitsForNoNewConnectionAndLaterOnesArriveWhole() {
    Relayed first = send(MAPS);
    assertThat(first.version()).isEqualTo(Version.HTTP2);
    first.finish();

    Relayed later = listOverHttp1();
    later.seen.respond(200);
    byte[] piece = noise(4_000);
    for (int i = 0; i < 500; i++) {
      later.seen.send(piece);
    }
    later.seen.end();
    assertThat(later.call.bytes()).hasSize(2_000_000).startsWith(piece).endsWith(piece);
    assertThat(later.seen.header("authorization")).isEqualTo("Bearer alice-token");
    assertThat(send(MAPS).seen.peer).isSameAs(later.seen.peer);
  }

  @Test
  void watchesGetsAndSmallListsStayOnHttp2() {
    listOverHttp1().finish();

    assertThat(send(WatchTest.WATCH).version()).isEqualTo(Version.HTTP2);
    assertThat(send(MAPS + "/a").version()).isEqualTo(Version.HTTP2);
    rig.gate.expectedBytes = 200_000;
    assertThat(send(MAPS).version()).isEqualTo(Version.HTTP2);
  }

  @Test
  void aThreadHasEightSuchConnectionsAndFurtherListsShareOne() {
    for (int i = 0; i < 8; i++) {
      listOverHttp1();
    }
    for (int i = 0; i < 20; i++) {
      assertThat(send(MAPS).version()).isEqualTo(Version.HTTP2);
    }
    rig.awaitSweep();

    assertThat(http1Connections()).hasSize(8);
  }

  @Test
  void oneThatLosesItsConnectionUnansweredIsSentAgainOverHttp2() {
    Relayed other = listOverHttp1();
    Relayed lost = listOverHttp1();
    other.finish();
    lost.seen.peer.close();

    Relayed again = new Relayed(lost.call, rig.server.next());
    assertThat(again.version()).isEqualTo(Version.HTTP2);
    again.finish();
  }

  @Test
  void oneThatIsCutOffDoesNotLookComplete() {
    Relayed cut = listOverHttp1();
    cut.seen.respond(200).send(noise(300_000));
    Rig.until(() -> cut.call.size() == 300_000);
    cut.seen.peer.close();

    assertThat(cut.call.awaitEnd()).isEqualTo(Call.End.BROKEN);
  }

  @Test
  void oneWhoseClientLeavesIsEndedAtTheServer() {
    Relayed left = listOverHttp1();
    left.call.reset();

    Rig.until(left.seen.peer::isClosed);
  }

  @Test
  void aServerThatDoesNotAgreeToHttp1IsAskedOnlyOnceAMinute() {
    rig.server.agreesToHttp1 = false;
    send(MAPS).finish();
    Rig.until(() -> http1Connections().stream().anyMatch(Peer::isClosed));
    for (int i = 0; i < 5; i++) {
      send(MAPS).finish();
    }
    rig.awaitSweep();
    assertThat(http1Connections()).hasSize(1);

    rig.server.agreesToHttp1 = true;
    rig.skipUpstream(Duration.ofMinutes(1));
    rig.awaitSweep();
    listOverHttp1().finish();
  }

  @Test
  void aSilentOneIsEndedOnlyOnceTheServerIsFoundToBeGone() throws IOException {
    Relayed silent = listOverHttp1();
    silent.seen.respond(200).send("{");
    silent.call.awaitText("{");
    rig.awaitSweep();
    rig.skipUpstream(Duration.ofSeconds(20));
    rig.awaitSweep();
    assertThat(silent.call.isOpen()).isTrue();

    rig.server.stopListening();
    rig.server.connections.stream().filter(peer -> peer != silent.seen.peer).forEach(Peer::close);
    Rig.until(() -> client.get("/version", ALICE).status() == 429 && !rig.upstream.available());

    assertThat(silent.call.awaitEnd()).isEqualTo(Call.End.BROKEN);
  }

  private Relayed send(String target) {
    Call call = client.get(target, ALICE);
    return new Relayed(call, rig.server.next());
  }

  /** Lists until one finds the connection that an earlier one had dialled, and leaves it open. */
  private Relayed listOverHttp1() {
    return Rig.eventually()
        .until(
            () -> {
              Relayed list = send(MAPS);
              if (list.version() == Version.HTTP2) {
                list.finish();
              }
              return list;
            },
            list -> list.version() == Version.HTTP1);
  }

  private List<Peer> http1Connections() {
    return rig.server.connections.stream().filter(peer -> peer.version() == Version.HTTP1).toList();
  }
}
