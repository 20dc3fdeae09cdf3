package usher.proxy.upstream;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.core.placement.EndpointLoad;
import usher.core.placement.Placement;
import usher.core.placement.PlacementHint;
import usher.files.credentials.ClusterAccess.Endpoint;

/** Keeps placement told of the servers' health. Safe on any thread, under one short lock. */
public final class Balancer {
  static final Duration STEP = Duration.ofMillis(250);
  private static final Logger log = LoggerFactory.getLogger(Balancer.class);
  private static final int STEPS_PER_CHECK = 4;

  /** By then every informer has renewed its watch once. */
  private static final long RETURN_IS_RECENT_NANOS = Duration.ofMinutes(10).toNanos();

  /** Moves that may come at once, as when a server dies. Each request earns a fifth of one. */
  private static final double MAX_SAVED_MOVES = 2000;

  private static final double MOVES_PER_REQUEST = 0.2;
  private static final double MOVES_PER_STEP = 3;

  /** Each step ends at most one watch in this many, or two. */
  private static final int WATCHES_PER_ENDING = 1000;

  private final Upstream upstream;
  private final Placement placement = new Placement(new SplittableRandom());
  private final Map<EndpointLoad, Member> byEndpoint = new HashMap<>();
  private volatile List<Member> members = List.of();

  /** Set while one server is listed, which is then used whatever it says of itself. */
  private volatile @Nullable Member only;

  /** Whether servers are listed. The kubeconfig's may be a balancer, whose /readyz says little. */
  private volatile boolean checked;

  private volatile int returns;
  private volatile int endingsLeft;
  private boolean rebalancing;
  private long lastReturnAt;
  private double savedMoves = MAX_SAVED_MOVES;
  private long moved;
  private long ended;
  private long steps;

  Balancer(Upstream upstream) {
    this.upstream = upstream;
  }

  /** A server that is no longer listed is drained. */
  public synchronized void configure(ServerList list) {
    List<Member> all = new ArrayList<>(members);
    List<Member> listed = new ArrayList<>();
    if (list.servers().isEmpty()) {
      listed.add(findOrAdd(all, upstream.access()::endpoint, ""));
    }
    for (ServerList.Entry entry : list.servers()) {
      listed.add(findOrAdd(all, () -> upstream.access().endpoint().at(entry.url()), entry.zone()));
    }
    all.forEach(member -> member.listed = listed.contains(member));
    placement.configure(listed.stream().map(member -> member.endpoint).toList(), list.spread());
    checked = !list.servers().isEmpty();
    only = listed.size() == 1 ? listed.get(0) : null;
    members = List.copyOf(all);
    weigh();
  }

  /** Those being drained too. */
  public synchronized List<ServerStatus> status() {
    return members.stream().map(member -> member.status(checked)).toList();
  }

  /** usher's own calls to one server, whatever its health. */
  public synchronized @Nullable ApiClient clientOf(String url) {
    return members.stream()
        .filter(member -> member.endpoint.name().equals(url))
        .map(member -> member.client)
        .findFirst()
        .orElse(null);
  }

  public synchronized void setCapacity(String url, double cheap, double costly, long delayNanos) {
    byEndpoint.keySet().stream()
        .filter(endpoint -> endpoint.name().equals(url))
        .forEach(endpoint -> endpoint.setCapacity(cheap, costly, delayNanos));
  }

  /** Requests sent on to another server. */
  public synchronized long moved() {
    return moved;
  }

  /** Watches ended to even out or to drain the servers. */
  public synchronized long ended() {
    return ended;
  }

  List<Member> members() {
    return members;
  }

  @Nullable Member only() {
    return only;
  }

  int returns() {
    return returns;
  }

  synchronized @Nullable Member place(
      PlacementHint hint, String version, List<EndpointLoad> failed) {
    if (failed.isEmpty()) {
      savedMoves = Math.min(MAX_SAVED_MOVES, savedMoves + MOVES_PER_REQUEST);
    }
    EndpointLoad endpoint = placement.place(hint, version, failed);
    return endpoint == null ? null : byEndpoint.get(endpoint);
  }

  synchronized void release(Member member, PlacementHint hint) {
    placement.release(member.endpoint, hint);
  }

  /** Whether a server is left to try, and the budget allows it. */
  synchronized boolean takeMove(List<EndpointLoad> failed) {
    if (savedMoves < 1
        || members.stream().noneMatch(m -> m.weight > 0 && !failed.contains(m.endpoint))) {
      return false;
    }
    savedMoves--;
    moved++;
    return true;
  }

  /** Whether a watch is to be ended now, so that it comes back elsewhere. */
  boolean takeEnding(Member member, String resource, boolean resumable) {
    if (endingsLeft == 0 || (member.listed && !resumable)) {
      return false;
    }
    synchronized (this) {
      int left = endingsLeft;
      if (left == 0
          || (member.listed && !(rebalancing && placement.hasTooMany(member.endpoint, resource)))) {
        return false;
      }
      endingsLeft = left - 1;
      ended++;
      return true;
    }
  }

  /** On the home loop, every {@link #STEP}. */
  void step() {
    if (checked && steps++ % STEPS_PER_CHECK == 0) {
      members.stream().filter(m -> m.listed).forEach(member -> member.readiness.check());
    }
    synchronized (this) {
      for (Member member : members) {
        member.slowStart.step(STEP.toNanos(), member.refused);
        member.refused = false;
      }
      savedMoves = Math.min(MAX_SAVED_MOVES, savedMoves + MOVES_PER_STEP);
      weigh();
      forgetDrained();
      allowEndings();
    }
  }

  private Member findOrAdd(List<Member> all, Supplier<Endpoint> endpoint, String zone) {
    Backend backend = new Backend(upstream, endpoint);
    Member member =
        all.stream()
            .filter(m -> m.endpoint.name().equals(backend.toString()))
            .findAny()
            .orElse(null);
    if (member == null) {
      member = new Member(backend, members.isEmpty());
      all.add(member);
      byEndpoint.put(member.endpoint, member);
    } else {
      backend.close();
    }
    member.zone = zone;
    member.endpoint.setZone(zone);
    return member;
  }

  private void weigh() {
    long now = upstream.clock.getAsLong();
    double warmest = 0;
    for (Member member : members) {
      boolean up = member.isUp();
      if (up != member.wasUp) {
        changed(member, up, now);
      }
      warmest = Math.max(warmest, up ? member.slowStart.level() : 0);
    }
    for (Member member : members) {
      if (warmest > 0) {
        member.weight = member.wasUp ? member.slowStart.level() / warmest : 0;
      } else {
        // With none ready, as when etcd is down, their own answers are better than usher's.
        member.weight = member.listed && member.backend.health.isAvailable() ? 1 : 0;
      }
      boolean recent = now - member.returnedAt < RETURN_IS_RECENT_NANOS;
      member.endpoint.setWeight(member == only ? 1 : member.weight);
      member.endpoint.setVersion(member.readiness.version());
      member.endpoint.setOldestResourceVersion(
          recent ? member.readiness.oldestResourceVersion() : 0);
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock only.
  private void changed(Member member, boolean up, long now) {
    member.wasUp = up;
    if (up) {
      member.slowStart.restart();
      member.returnedAt = now;
      lastReturnAt = now;
      returns++;
    }
    if (members.size() > 1) {
      log.info("The API server {} is {}", member.endpoint, member.state(true));
    }
  }

  private void forgetDrained() {
    for (Member member : members) {
      if (!member.listed
          && member.endpoint.watches() + member.endpoint.requests() + member.backend.connections()
              == 0) {
        member.backend.close();
        byEndpoint.remove(member.endpoint);
        members = members.stream().filter(other -> other != member).toList();
        log.info("The API server {} is drained", member.endpoint);
      }
    }
  }

  private void allowEndings() {
    // While versions differ, an ended watch would have to come back to the same ones.
    rebalancing =
        returns > 0
            && upstream.clock.getAsLong() - lastReturnAt < RETURN_IS_RECENT_NANOS
            && !placement.versionsDiffer()
            && placement.isUneven();
    boolean draining =
        members.stream().anyMatch(m -> !m.listed) && members.stream().anyMatch(m -> m.weight > 0);
    int watches = members.stream().mapToInt(member -> member.endpoint.watches()).sum();
    endingsLeft = rebalancing || draining ? Math.max(2, watches / WATCHES_PER_ENDING) : 0;
  }
}
