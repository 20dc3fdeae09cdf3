package usher.core.simulation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.admission.FlowControl;
import usher.core.admission.Permit;
import usher.core.capacity.ReplicaShare;
import usher.core.policy.Policy;
import usher.core.request.Arrival;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.simulation.ModelServer.Work;
import usher.core.time.FakeClock;
import usher.testing.Requests;

/** Clients, the production flow control and a modelled server, on one fake clock. */
final class Simulation {
  static final String CONFIG_MAPS = "/api/v1/namespaces/shop/configmaps";

  final FakeClock clock = new FakeClock();
  final ModelServer server;
  final FlowControl usher;
  private final List<FlowControl> replicas = new ArrayList<>();
  private final boolean direct;
  private final Random random = new Random(2);

  /**
   * One kind of request from one client. A watch is dropped after its initial events, unless kept.
   */
  record Call(User user, String agent, RequestInfo request, Work work, boolean kept) {
    static Call of(User user, String agent, String method, String target, Work work) {
      return new Call(user, agent, Requests.parse(method, target), work, false);
    }

    Call keptOpen() {
      return new Call(user, agent, request, work, true);
    }
  }

  /** What a group of clients experienced. */
  final class Results {
    private final List<Long> latencies = new ArrayList<>();
    private final Map<Object, Long> unfinishedSince = new HashMap<>();
    int refused;
    boolean stopped;
    boolean bypass = direct;
    boolean honoursRetryAfter = true;

    int served() {
      return latencies.size();
    }

    /** Requests that are still under way count with the time that they have taken so far. */
    double millis(double quantile) {
      List<Long> all = new ArrayList<>(latencies);
      unfinishedSince.values().forEach(since -> all.add(clock.nanos() - since));
      all.sort(null);
      return all.get((int) (quantile * (all.size() - 1))) / 1e6;
    }

    void reset() {
      latencies.clear();
      refused = 0;
    }
  }

  Simulation(int cores, boolean direct, long seed) {
    this.direct = direct;
    this.server = new ModelServer(clock, cores, seed);
    this.usher = addReplica();
  }

  private FlowControl addReplica() {
    FlowControl replica =
        Requests.adaptive(Requests.setup(clock, Policy.builtIn()), server.probes(), new Random(3));
    replicas.add(replica);
    return replica;
  }

  /** The replicas have equal shares, and users are dealt out to them by name. */
  static Simulation throughReplicas(int count, int cores) {
    Simulation world = throughUsher(cores);
    while (world.replicas.size() < count) {
      world.addReplica().beginCapacity("", cores, 0);
    }
    world.replicas.forEach(replica -> replica.setShare(new ReplicaShare(1.0 / count, 1.0 / count)));
    return world;
  }

  static Simulation throughUsher(int cores) {
    Simulation world = new Simulation(cores, false, 1);
    world.usher.beginCapacity("", cores, 0);
    return world;
  }

  static Simulation direct(int cores) {
    return new Simulation(cores, true, 1);
  }

  void run(double seconds) {
    clock.advance(Duration.ofNanos((long) (seconds * 1e9)));
  }

  /** Runs for a while to settle, and then for as long again as the results are to cover. */
  void measure(double settleSeconds, double seconds, Results... results) {
    run(settleSeconds);
    for (Results result : results) {
      result.reset();
    }
    run(seconds);
  }

  /** An ordinary user's 50 small requests a second, every fifth a write. */
  Results quietUser() {
    User user = Requests.user("quiet");
    String target = "/api/v1/namespaces/quiet/configmaps/small";
    Call get = Call.of(user, "quiet", "GET", target, Work.SMALL);
    Call patch = Call.of(user, "quiet", "PATCH", target, Work.SMALL);
    return onSchedule(50, turn -> turn % 5 == 0 ? patch : get);
  }

  Results onSchedule(double perSecond, IntFunction<Call> calls) {
    Results results = new Results();
    sendDue(results, (long) (1e9 / perSecond), calls, 0);
    return results;
  }

  /** Clients that each send their next request as soon as the last has ended. */
  Results closedLoop(int clients, IntFunction<Call> calls) {
    Results results = new Results();
    for (int client = 0; client < clients; client++) {
      Call call = calls.apply(client);
      clock.schedule(random.nextInt(1_000_000), () -> repeat(results, call));
    }
    return results;
  }

  /** Sends a call until it is served, as client-go would. */
  void sendUntilServed(Results results, Call call, Runnable served) {
    send(
        results,
        call,
        retryAfter -> {
          if (retryAfter == 0) {
            served.run();
          } else {
            long pause =
                results.honoursRetryAfter ? retryAfter * 1_000_000_000L : 50 * ModelServer.MS;
            clock.schedule(pause, () -> sendUntilServed(results, call, served));
          }
        });
  }

  Results results() {
    return new Results();
  }

  private void sendDue(Results results, long period, IntFunction<Call> calls, int turn) {
    clock.schedule(
        period,
        () -> {
          if (!results.stopped) {
            send(results, calls.apply(turn), retryAfter -> {});
            sendDue(results, period, calls, turn + 1);
          }
        });
  }

  private void repeat(Results results, Call call) {
    if (!results.stopped) {
      sendUntilServed(results, call, () -> repeat(results, call));
    }
  }

  /** Ends with 0, or with the Retry-After of a refusal. */
  private void send(Results results, Call call, Consumer<Integer> ended) {
    long sentAt = clock.nanos();
    Object attempt = new Object();
    results.unfinishedSince.put(attempt, sentAt);
    Consumer<Permit> forward =
        permit ->
            server.serve(
                call.work(),
                permit,
                () -> {
                  results.unfinishedSince.remove(attempt);
                  results.latencies.add(clock.nanos() - sentAt);
                  if (!call.request().isWatch()) {
                    permit.complete(0);
                  } else if (!call.kept()) {
                    permit.abandon();
                  }
                  ended.accept(0);
                });
    if (results.bypass) {
      forward.accept(unmetered(usher));
      return;
    }
    Arrival arrival =
        new Arrival(
            call.request(),
            call.user(),
            call.user().name() + call.user().uid(),
            call.agent(),
            "application/json",
            0,
            "",
            sentAt);
    FlowControl replica =
        replicas.get(Math.floorMod(call.user().name().hashCode(), replicas.size()));
    Requests.admit(
        replica,
        arrival,
        admission -> {
          if (admission instanceof Admission.Admitted admitted) {
            forward.accept(admitted.permit());
          } else {
            results.unfinishedSince.remove(attempt);
            results.refused++;
            ended.accept(((Admission.Rejected) admission).refusal().retryAfterSeconds());
          }
        });
  }

  /** A log is not flow-controlled, so its permit ignores whatever it is told. */
  private Permit unmetered(Admitter admitter) {
    return Requests.admit(
            admitter, clock, Requests.user("direct"), "GET", "/api/v1/namespaces/a/pods/b/log")
        .permit();
  }
}
