package usher.proxy.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.rig.Rig.ALICE;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import usher.core.placement.Spread;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.ScriptedServer;

/** Two scripted servers, for faults that real ones cannot be made to show on demand. */
class BalancerTest {
  private static final String MAPS = "/api/v1/namespaces/default/configmaps";
  private static final String WATCH =
      MAPS + "?watch=true&resourceVersion=900&allowWatchBookmarks=true";
  private static final String EVENT = "{\"type\":\"ADDED\",\"object\":{}}\n";

  private final Rig rig = new Rig();
  private final Fake a = new Fake("a");
  private final Fake b = new Fake("b");
  private Peer client;

  private static final class Fake {
    final ScriptedServer server = new ScriptedServer(Version.HTTP2);
    final List<Call> seen = new CopyOnWriteArrayList<>();
    volatile int readiness = 200;
    volatile String version = "v1.34.1";
    volatile Consumer<Call> answer;

    Fake(String name) {
      answer =
          call -> {
            if (call.target().contains("watch=")) {
              call.respond(200, "content-type", "application/json");
            } else {
              call.reply(200, name);
            }
          };
      server.script =
          call -> {
            if (call.target().equals("/readyz")) {
              call.reply(readiness, "");
            } else if (call.target().equals("/version")) {
              call.reply(200, "{\"gitVersion\":\"" + version + "\"}");
            } else if (call.target().contains("flowschemas")) {
              call.reply(200, "{\"metadata\":{\"resourceVersion\":\"500\"}}");
            } else {
              seen.add(call);
              answer.accept(call);
            }
          };
    }
  }

  @BeforeEach
  void start() {
    rig.scripted(Version.HTTP2).servers = listOf(a, b);
    client = rig.start().connect(Version.HTTP2);
    Rig.until(() -> !status(a).version().isEmpty() && !status(b).version().isEmpty());
  }

  @AfterEach
  void stop() {
    client.close();
    Rig.until(() -> balancer().status().stream().allMatch(s -> s.watches() + s.requests() == 0));
    rig.close();
    a.server.close();
    b.server.close();
  }

  @Test
  void anUnreadyServerGetsNothingAndIsWarmedUpWhenItReturns() {
    assertThat(answers(client)).containsOnly("a", "b");
    setReadiness(a, 500, "unready");
    assertThat(answers(client)).containsOnly("b");

    setReadiness(a, 200, "warming");

    double first = status(a).weight();
    assertThat(first).isBetween(0.01, 0.9);
    Rig.until(() -> status(a).weight() > first);
  }

  @Test
  void withNoServerReadyRequestsStillPass() {
    setReadiness(a, 500, "unready");
    setReadiness(b, 500, "unready");
    assertThat(answers(client)).containsOnly("a", "b");
  }

  @Test
  void aWriteThatOneServerRefusesIsAppliedOnceByTheOther() {
    a.answer = call -> call.respond(429, "content-type", "text/plain").send("too many").end();
    b.answer = call -> Rig.background(() -> call.reply(201, call.text()));

    for (int i = 0; i < 40; i++) {
      assertThat(client.request("POST", MAPS, "{\"n\":" + i + "}", ALICE).text())
          .isEqualTo("{\"n\":" + i + "}");
    }

    assertThat(b.seen).hasSize(40);
    assertThat(balancer().retries()).isEqualTo(a.seen.size()).isPositive();
    Rig.until(() -> status(a).weight() < 1);
  }

  @Test
  void aRefusalByEveryServerReachesTheClientAsItIs() {
    a.answer = call -> call.respond(429, "content-type", "text/plain").send("too many").end();
    b.answer = a.answer;
    assertThat(client.get(MAPS + "/x", ALICE).text()).isEqualTo("too many");
    assertThat(List.of(a.seen.size(), b.seen.size())).containsOnly(1);
  }

  @Test
  void a429WithAStatusIsAnAnswerAndStays() {
    a.answer = call -> call.reply(429, "{}");
    b.answer = a.answer;
    assertThat(client.request("POST", MAPS, "{}", ALICE).status()).isEqualTo(429);
    assertThat(a.seen.size() + b.seen.size()).isOne();
  }

  @Test
  void aLostReadMovesAndALostWriteDoesNot() {
    a.answer = call -> call.peer.close();
    assertThat(answers(client)).containsOnly("b");
    b.answer = a.answer;
    int before = a.seen.size() + b.seen.size();

    assertThat(client.request("POST", MAPS, "{}", ALICE).status()).isEqualTo(502);

    assertThat(a.seen.size() + b.seen.size()).isEqualTo(before + 1);
  }

  @Test
  void writesPassAServerThatTakesNoConnections() {
    a.server.close();
    for (int i = 0; i < 40; i++) {
      assertThat(client.request("POST", MAPS, "{}", ALICE).text()).isEqualTo("b");
    }
  }

  @Test
  void retriesStopWhenTheBudgetIsSpent() {
    int moves = 0;
    while (moves < 10_000 && balancer().takeRetry(List.of(), "")) {
      moves++;
    }
    assertThat(moves).isBetween(2000, 5000);
  }

  @Test
  void aConnectionStaysOnOneVersion() {
    assertThat(client.get(MAPS + "/x", ALICE).status()).isEqualTo(200);
    setReadiness(b, 500, "unready");
    b.version = "v1.35.0";
    setReadiness(b, 200, "warming");
    assertThat(answers(client)).containsOnly("a");

    setReadiness(a, 500, "unready");
    assertThat(answers(client)).containsOnly("b");
    setReadiness(a, 200, "warming");
    assertThat(answers(client)).containsOnly("b");
  }

  @Test
  void aRefusalByTheOnlyServerOfAConnectionsVersionIsNotRetried() {
    setReadiness(b, 500, "unready");
    assertThat(client.get(MAPS + "/x", ALICE).text()).isEqualTo("a");
    b.version = "v1.35.0";
    setReadiness(b, 200, "warming");
    a.seen.clear();
    a.answer = call -> call.respond(429, "content-type", "text/plain").send("too many").end();

    assertThat(client.get(MAPS + "/x", ALICE).text()).isEqualTo("too many");
    assertThat(List.of(a.seen.size(), b.seen.size())).containsExactly(1, 0);
  }

  @Test
  void aDrainedServerLosesItsWebSocketWatchesToo() {
    setReadiness(b, 500, "unready");
    a.answer = call -> call.respond(101, "connection", "Upgrade", "upgrade", "websocket");
    Call watch =
        rig.connect(Version.HTTP1)
            .get(WATCH, "authorization", ALICE[1], "connection", "Upgrade", "upgrade", "websocket");
    assertThat(watch.status()).isEqualTo(101);
    setReadiness(b, 200, "warming");

    balancer().configure(listOf(b));

    Rig.until(() -> !watch.isOpen());
    assertThat(balancer().ended()).isOne();
  }

  @Test
  void pagesAndTheWatchGoWhereTheListWent() {
    for (int i = 0; i < 4; i++) {
      Fake listed = client.get(MAPS + "?limit=1", ALICE).text().equals("a") ? a : b;
      int before = listed.seen.size();
      client.get(MAPS + "?limit=1&continue=x", ALICE).text();
      Call watch = client.get(WATCH, ALICE);
      watch.status();
      assertThat(listed.seen).hasSize(before + 2);
      watch.reset();
      Rig.until(() -> status(listed).watches() == 0);
    }
  }

  @Test
  void afterAReturnOnlyWatchesThatHaveHeardSinceAreEnded() {
    setReadiness(b, 500, "unready");
    List<Call> stale = watches(6);
    a.seen.forEach(call -> call.send(EVENT));
    stale.forEach(call -> call.awaitText(EVENT));
    a.seen.clear();
    List<Call> fresh = watches(3);
    List<Call> wouldLose =
        List.of(
            client.get(MAPS + "?watch=true&resourceVersion=600", ALICE),
            client.get(
                MAPS + "?watch=true&sendInitialEvents=true&allowWatchBookmarks=true", ALICE));
    wouldLose.forEach(Call::status);
    setReadiness(b, 200, "warming");
    rig.skip(Duration.ofSeconds(2));

    a.seen.forEach(call -> call.send(EVENT));

    assertThat(fresh.stream().map(Call::awaitEnd)).containsOnly(Call.End.CLEAN);
    rig.awaitSweep();
    rig.awaitSweep();
    assertThat(stale).allMatch(Call::isOpen);
    assertThat(wouldLose).allMatch(Call::isOpen);
    assertThat(balancer().ended()).isEqualTo(3);
  }

  @Test
  void aServerTakenOffTheListIsDrainedAndOneAddedKeepsOldWatchesAway() {
    List<Call> open = new ArrayList<>(watches(6));

    balancer().configure(listOf(b));

    assertThat(answers(client)).containsOnly("b");
    Rig.until(() -> balancer().status().size() == 1);
    Rig.until(() -> open.stream().filter(Call::isOpen).count() == 3);
    open.removeIf(Call::isOpen);
    assertThat(open.stream().map(Call::awaitEnd)).containsOnly(Call.End.CLEAN);
    Rig.until(() -> a.server.connections.stream().allMatch(Peer::isClosed));

    balancer().configure(listOf(a, b));
    Rig.until(() -> status(a).state().equals("warming") && status(a).weight() > 0);
    client.get(MAPS + "?watch=true&resourceVersion=499", ALICE).status();
    assertThat(status(a).watches()).isZero();
    watches(1);
    assertThat(status(a).watches()).isOne();
  }

  private List<Call> watches(int count) {
    return Stream.generate(() -> client.get(WATCH, ALICE)).limit(count).peek(Call::status).toList();
  }

  private void setReadiness(Fake fake, int code, String state) {
    fake.readiness = code;
    Rig.until(
        () ->
            status(fake).state().equals(state)
                || (code == 200 && status(fake).state().equals("ready")));
    rig.awaitSweep();
  }

  private static List<String> answers(Peer from) {
    return Stream.generate(() -> from.get(MAPS + "/x", ALICE).text()).limit(60).toList();
  }

  private ServerStatus status(Fake fake) {
    String url = fake.server.url().toString();
    return balancer().status().stream().filter(s -> s.url().equals(url)).findAny().orElseThrow();
  }

  private Balancer balancer() {
    return rig.upstream.balancer();
  }

  private static ServerList listOf(Fake... fakes) {
    return new ServerList(
        Arrays.stream(fakes).map(fake -> new ServerList.Entry(fake.server.url(), "")).toList(),
        new Spread(false, 2));
  }
}
