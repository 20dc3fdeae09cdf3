package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.ForwardingTest.MAPS;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Gate;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Rig;
import usher.proxy.upstream.UpstreamCall;

/** Watches and other long responses, and clients that do not read them. */
@ParameterizedClass
@EnumSource(Peer.Version.class)
class WatchTest {
  static final String WATCH = MAPS + "?watch=true&resourceVersion=7";
  static final String LOG = "/api/v1/namespaces/a/pods/p/log?follow=true";
  static final String EVENT =
      "{\"type\":\"ADDED\",\"object\":{\"data\":\"" + "x".repeat(5000) + "\"}}\n";

  @Parameter Peer.Version version;

  private final Rig rig = new Rig();

  @BeforeEach
  void start() {
    rig.threads = 1;
    rig.scripted(version).start();
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void headersAndEventsLeaveAsTheyArrive() {
    Call watch = rig.connect(version).get(MAPS + "?watch=true&allowWatchBookmarks=true", ALICE);
    Call seen = begin(rig.server.next());
    assertThat(watch.status()).isEqualTo(200);
    seen.send(EVENT);
    assertThat(watch.awaitText("\n")).isEqualTo(EVENT);
    assertThat(rig.gate.lastPermit.events).containsExactly("responded 200");

    seen.send(EventScannerTest.JSON_MARK).end();
    assertThat(watch.text()).isEqualTo(EVENT + EventScannerTest.JSON_MARK);
    assertThat(rig.gate.lastPermit.events)
        .containsExactly("responded 200", "initialized", "ended complete 0");
  }

  @Test
  void aLostServerEndsAWatchCleanlyWithoutHalfAnEvent() {
    long started = System.nanoTime();
    Call watch = rig.connect(version).get(WATCH, ALICE);
    Call seen = begin(rig.server.next()).send(EVENT + EVENT.substring(0, 100));
    Rig.until(() -> rig.gate.lastPermit.bytes.get() == EVENT.length() + 100);
    seen.peer.close();

    assertThat(watch.text()).isEqualTo(EVENT);
    assertThat(Duration.ofNanos(System.nanoTime() - started))
        .as("a shorter watch can make an informer list")
        .isGreaterThan(Duration.ofSeconds(1));
  }

  @Test
  void anEventWithoutItsNewlineIsNotHeldForEver() {
    Call watch = rig.connect(version).get(WATCH, ALICE);
    String start = "{\"object\":{\"a\":\"\\\"}}";
    Call seen = begin(rig.server.next()).send(start);
    Rig.until(() -> rig.gate.lastPermit.bytes.get() == start.length());
    rig.awaitSweep();
    assertThat(watch.size()).isZero();

    seen.send("\"}}");
    watch.awaitText(start + "\"}}");
  }

  @Test
  void aRevokedWatchIsRefusedOrEndedCleanly() {
    Refusal refusal = new Refusal(Reason.WATCH_LIMIT, "", 2);
    Call early = rig.connect(version).get(WATCH, ALICE);
    Call unanswered = rig.server.next();
    rig.gate.lastPermit.revoker.accept(refusal);
    assertThat(early.status()).isEqualTo(429);
    unanswered.awaitCancel();
    assertThat(rig.refusals).containsEntry(Reason.WATCH_LIMIT, 1L);

    Call open = rig.connect(version).get(WATCH, ALICE);
    Call seen = begin(rig.server.next()).send(EVENT + "{");
    open.awaitText(EVENT);
    rig.skip(Duration.ofSeconds(2));
    rig.gate.lastPermit.revoker.accept(refusal);
    assertThat(open.text()).isEqualTo(EVENT);
    seen.awaitCancel();
  }

  @Test
  void anEventTooLargeToHoldStreamsThrough() {
    Call watch = rig.connect(version).get(WATCH, ALICE);
    String huge = "x".repeat(WholeEvents.MAX_HELD_EVENT + 1);
    Call seen = begin(rig.server.next()).send(huge);
    Rig.until(() -> watch.size() == huge.length());
    seen.send("\n" + EVENT).end();
    assertThat(watch.text().equals(huge + "\n" + EVENT)).isTrue();
  }

  @Test
  void silenceEndsAnOrdinaryRequestButNoWatchLogOrTunnel() {
    Call watch = rig.connect(version).get(WATCH, ALICE);
    Call watchSeen = begin(rig.server.next());
    Call log = rig.connect(version).get(LOG, ALICE);
    Call logSeen = rig.server.next().respond(200);
    Call exec = TunnelTest.exec(rig.connect(Peer.Version.HTTP1));
    Call execSeen = TunnelTest.accept(rig.server.next());
    Call write = rig.connect(version).request("POST", MAPS, "{}", ALICE);
    rig.server.next();
    assertThat(List.of(watch.status(), log.status(), exec.status())).containsExactly(200, 200, 101);

    rig.skipAndSweep(Duration.ofMinutes(6));

    assertThat(write.status()).isEqualTo(502);
    List.of(watchSeen, logSeen, execSeen).forEach(seen -> seen.send("still here\n"));
    List.of(watch, log, exec).forEach(call -> call.awaitText("still here"));

    // A client that has gone looks like one that has half closed, so silence must end that tunnel.
    exec.reset();
    execSeen.awaitEnd();
    rig.skipAndSweep(UpstreamCall.SILENT_SERVER);
    Rig.until(() -> rig.relay.stats().tunnels() == 0);
  }

  @Test
  void anUnreadWatchIsEndedCleanlyAndAnUnreadListIsResetButALogWaits() {
    Stalled watch = stall(WATCH);
    Stalled list = stall(MAPS);
    Stalled log = stall(LOG);
    Call quiet = rig.connect(version).get(WATCH, ALICE);
    begin(rig.server.next()).send(EVENT);
    quiet.awaitText(EVENT);

    skipUntilEnded(watch, WriteStallTimeout.UNREAD_WATCH);
    watch.seen.awaitCancel();
    assertThat(list.permit.events).endsWith("paused");
    assertThat(watch.call.resume().text().replace(EVENT, "")).isEmpty();

    skipUntilEnded(list, WriteStallTimeout.UNREAD_RESPONSE);
    assertThat(list.call.resume().awaitEnd()).isEqualTo(Call.End.BROKEN);
    assertThat(rig.relay.stats().stalledReaders()).isEqualTo(2);

    assertThat(log.permit.bytes.get()).as("no more than the sockets hold").isLessThan(32 << 20);
    log.flowing.set(false);
    log.call.resume();
    log.sender.join();
    assertThat(log.call.bytes()).hasSize((int) log.permit.bytes.get());
    assertThat(log.permit.events).contains("resumed").endsWith("ended complete 0");
    assertThat(quiet.isOpen()).isTrue();
  }

  @Test
  void anUnreadErrorThatAnswersAWatchIsResetLikeAnyResponse() {
    Stalled error = stall(WATCH, 403);

    skipUntilEnded(error, WriteStallTimeout.UNREAD_RESPONSE);

    assertThat(error.call.resume().awaitEnd()).isEqualTo(Call.End.BROKEN);
  }

  static Call begin(Call seen) {
    return seen.respond(200, "content-type", "application/json");
  }

  private record Stalled(
      Call call,
      Call seen,
      Gate.Lesson permit,
      AtomicBoolean flowing,
      CompletableFuture<Void> sender) {}

  private Stalled stall(String target) {
    return stall(target, 200);
  }

  private Stalled stall(String target, int status) {
    Call call = rig.connect(version).get(target, ALICE).pause();
    Call seen = rig.server.next().respond(status, "content-type", "application/json");
    Gate.Lesson permit = rig.gate.lastPermit;
    AtomicBoolean flowing = new AtomicBoolean(true);
    CompletableFuture<Void> sender =
        Rig.background(
            () -> {
              while (flowing.get() && !permit.events.contains("ended abandoned")) {
                seen.send(EVENT.repeat(10));
              }
              seen.end();
            });
    Rig.until(() -> permit.events.contains("paused"));
    return new Stalled(call, seen, permit, flowing, sender);
  }

  /** The kernel may still be taking bytes when the pause begins, which counts as reading. */
  private void skipUntilEnded(Stalled stalled, Duration limit) {
    Rig.until(
        () -> {
          rig.skipAndSweep(limit);
          return stalled.permit.events.contains("ended abandoned");
        });
  }
}
