package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.ForwardingTest.noise;
import static usher.proxy.relay.WatchTest.EVENT;
import static usher.proxy.relay.WatchTest.WATCH;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Http2Peer;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;

/** Streams that share an HTTP/2 connection, on either leg, and must not harm each other. */
class MultiplexingTest {
  private static final String LEASE = "/apis/coordination.k8s.io/v1/namespaces/a/leases/l";
  private static final int REFUSED_STREAM = 7;

  private final Rig rig = new Rig();
  private Peer client;

  @BeforeEach
  void start() {
    client = rig.scripted(Peer.Version.HTTP2).start().connect(Peer.Version.HTTP2);
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void fiveHundredWatchesOpenOverSeveralConnectionsAndAreCancelledAtOnce() {
    List<Call> watches = Stream.generate(() -> client.get(WATCH, ALICE)).limit(501).toList();
    List<Call> seen = Stream.generate(rig.server::next).limit(501).map(WatchTest::begin).toList();
    assertThat(seen.stream().map(each -> each.peer).distinct()).hasSize(6);
    assertServed();

    watches.subList(1, 501).forEach(Call::reset);
    Rig.until(() -> rig.relay.stats().exchanges() == 1);
    seen.forEach(each -> each.send(EVENT));
    watches.get(0).awaitText(EVENT);
    assertServed();
  }

  @Test
  void thousandsOfDroppedWatchesAndQueuedPostsLeaveNothingBehind() {
    rig.gate.holds = arrival -> arrival.request().isWrite();
    for (int i = 0; i < 2500; i++) {
      client.get(WATCH, ALICE);
      client.request("POST", MAPS, "{}", ALICE);
    }
    List<Call> seen = Stream.generate(rig.server::next).limit(2500).toList();
    Rig.until(() -> rig.gate.waiting.size() == 2500);

    client.close();

    seen.forEach(Call::awaitCancel);
    Rig.until(() -> rig.relay.stats().exchanges() == 0);
    assertThat(rig.server.requests).isEmpty();
  }

  @Test
  void queuedUploadsAreHeldByTheirOwnWindows() {
    rig.gate.holds = arrival -> arrival.request().verb().equals("create");
    List<Call> posts =
        Stream.generate(() -> client.open("POST", MAPS, false, ALICE)).limit(5).toList();
    posts.forEach(post -> Rig.background(() -> post.send(noise(1_000_000)).end()));
    Rig.until(() -> rig.relay.stats().heldBodyBytes() > 5 * 65_535);

    Call put = client.request("PUT", LEASE, "{}", ALICE);
    Call seen = rig.server.next();
    seen.reply(200, seen.text());
    assertThat(put.text()).isEqualTo("{}");
    assertThat(rig.relay.stats().heldBodyBytes()).isLessThan(6 * 65_535);

    rig.gate.releaseAll();
    for (int i = 0; i < 5; i++) {
      assertThat(rig.server.next().bytes()).isEqualTo(noise(1_000_000));
    }
  }

  @Test
  void aStalledLogPausesOnlyItself() {
    client.get(WatchTest.LOG, ALICE).pause();
    Call stalled = rig.server.next().respond(200);
    var permit = rig.gate.lastPermit;
    Rig.background(() -> stalled.send(noise(4_000_000)));
    Rig.until(() -> permit.events.contains("paused"));

    Call other = client.get(WatchTest.LOG, ALICE);
    Call seen = rig.server.next();
    assertThat(seen.peer).isSameAs(stalled.peer);
    seen.respond(200).send(noise(20_000_000)).end();

    assertThat(other.bytes()).hasSize(20_000_000);
    assertThat(permit.bytes.get()).isLessThan(1_200_000);
  }

  @Test
  void strangersAreKeptOffSharedConnections() {
    Call watch = client.get(WATCH, ALICE);
    Call shared = WatchTest.begin(rig.server.next());
    for (String authorization : List.of("", "Bearer expired")) {
      Call call = client.get(WATCH, "authorization", authorization);
      Call seen = rig.server.next();
      assertThat(seen.peer.version()).isEqualTo(Peer.Version.HTTP1);
      assertThat(seen.peer.certificate()).isNull();
      seen.reply(401, "{}");
      assertThat(call.status()).isEqualTo(401);
    }
    shared.send(EVENT);
    watch.awaitText(EVENT);
  }

  @Test
  void aTokenThatTheServerRefusesIsReviewedAgain() {
    Call call = client.get("/version", ALICE);

    Call seen = rig.server.next();
    rig.server.reviews = review -> review.reply(401, "{}");
    seen.reply(401, "{}");
    call.bytes();

    client.get("/version", ALICE);
    assertThat(rig.server.next().peer.version()).isEqualTo(Peer.Version.HTTP1);
    assertThat(rig.gate.lastArrival.user().name()).startsWith("usher:unverified");
  }

  @Test
  void onlyWhatTheServerNeverBeganIsSentAgainAfterGoAway() {
    assertServed();
    List<Call> posts =
        IntStream.range(0, 3).mapToObj(i -> client.request("POST", MAPS, "" + i, ALICE)).toList();
    List<Call> seen = Stream.generate(rig.server::next).limit(3).toList();
    seen.forEach(Call::bytes);
    ((Http2Peer) seen.get(0).peer).goAwayAfter(seen.get(1));

    Call replayed = rig.server.next();
    assertThat(replayed.peer).isNotSameAs(seen.get(0).peer);
    assertThat(replayed.headers("via")).hasSize(1);
    Stream.of(seen.get(0), seen.get(1), replayed).forEach(each -> each.reply(201, each.text()));

    assertThat(posts.stream().map(Call::text)).containsExactly("0", "1", "2");
    assertThat(rig.server.requests).isEmpty();
    Rig.until(seen.get(0).peer::isClosed);
  }

  @Test
  void anUnprocessedWriteWhoseBodyWasNotKeptIsHandedBackForRetry() {
    Call post = client.open("POST", MAPS, false, ALICE);
    Call seen = rig.server.next();
    post.send(noise(1_500_000)).end();
    seen.bytes();
    ((Http2Peer) seen.peer).reset(seen, REFUSED_STREAM);

    assertThat(post.status()).isEqualTo(429);
    assertThat(post.header("retry-after")).isNotNull();
    assertThat(rig.server.requests).isEmpty();
  }

  @Test
  void aWriteThatTheServerResetsIsNotSentAgain() {
    Call post = client.request("POST", MAPS, "{}", ALICE);
    Call seen = rig.server.next();
    ((Http2Peer) seen.peer).reset(seen, 2);
    assertThat(post.status()).isEqualTo(502);
    assertThat(post.header("retry-after")).isNull();
  }

  @Test
  void trailersPass() {
    for (Peer each : List.of(client, rig.connect(Peer.Version.HTTP1))) {
      Call call = each.get("/version", ALICE);
      Call seen = rig.server.next().respond(200).send("body");
      ((Http2Peer) seen.peer).trailers(seen, "x-sum", "1");
      assertThat(call.text()).isEqualTo("body");
      assertThat(call.header("trailer:x-sum")).isEqualTo("1");
    }
  }

  @Test
  void headersThatOutgrowTheServersLimitAreRefusedWithoutHarmToItsConnection() {
    Call neighbour = client.get("/version", ALICE);
    Call seen = rig.server.next();
    Call large = client.get("/version", ALICE[0], ALICE[1], "x", "y".repeat((1 << 20) - 300));
    assertThat(large.status()).isEqualTo(431);
    assertThat(rig.gate.permits).as("it passed usher's own limit").hasSize(2);
    seen.reply(200, "{}");
    assertThat(neighbour.status()).isEqualTo(200);
    assertServed();
  }

  private void assertServed() {
    Call call = client.get("/version", ALICE);
    rig.server.next().reply(200, "{}");
    assertThat(call.text()).isEqualTo("{}");
  }
}
