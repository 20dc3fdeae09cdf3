package usher.proxy.relay;

import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import usher.core.time.Guarded;

/**
 * One event loop's connections and exchanges. A single periodic sweep enforces all their time
 * limits, so that a request needs no timer of its own.
 */
final class Loop {

  final Shared shared;
  final EventLoop events;

  private final int mostHandshakes;
  private final Set<ClientConnection> connections = new HashSet<>();
  private final Set<Exchange> exchanges = new HashSet<>();

  /** Both oldest first. At a limit the oldest gives way, so idlers cannot keep a client out. */
  private final Set<ClientConnection> unused = new LinkedHashSet<>();

  private final Set<ClientConnection> handshaking = new LinkedHashSet<>();

  Loop(Shared shared, EventLoop events, int mostHandshakes) {
    this.shared = shared;
    this.events = events;

    this.mostHandshakes = mostHandshakes;
  }

  void opened(ClientConnection connection) {
    connections.add(connection);
    unused.add(connection);
    if (shared.connections.incrementAndGet() > shared.limits.connections()) {
      evictOldest(unused);
    } else if (shared.draining) {
      connection.drain();
    }
  }

  void handshakeBegan(ClientConnection connection) {
    handshaking.add(connection);
    if (handshaking.size() > mostHandshakes) {
      evictOldest(handshaking);
    }
  }

  void handshakeEnded(ClientConnection connection) {
    handshaking.remove(connection);
  }

  void used(ClientConnection connection) {
    unused.remove(connection);
  }

  void closed(ClientConnection connection) {
    connections.remove(connection);
    unused.remove(connection);
    handshaking.remove(connection);
    shared.connections.decrementAndGet();
  }

  /** Returns false if that goes beyond this share of the limit. */
  boolean began(Exchange exchange, double share) {
    exchanges.add(exchange);
    return shared.exchanges.incrementAndGet() <= shared.limits.exchanges() * share;
  }

  void ended(Exchange exchange) {
    exchanges.remove(exchange);
    shared.exchanges.decrementAndGet();
  }

  /**
   * Whatever fails in its turn is closed, so that it cannot fail again and holds up nothing else.
   */
  void sweep() {
    long now = shared.clock.nanos();
    List<UnreadBytes.Reader> blocked = new ArrayList<>();
    for (Exchange exchange : exchanges.toArray(new Exchange[0])) {
      if (!Guarded.run("Sweeping a request", () -> exchange.sweep(now, blocked))) {
        Guarded.run("Resetting a request", exchange::reset);
      }
    }
    for (ClientConnection connection : connections.toArray(new ClientConnection[0])) {
      if (!Guarded.run("Sweeping a connection", () -> connection.sweep(now, blocked))) {
        connection.close();
      }
    }
    shared.unread.enforce(this, blocked, shared.exchanges.get() > shared.limits.exchanges());
  }

  /** Watches end at random moments within the spread, so that they do not all come back at once. */
  void drain(long spreadNanos) {
    long now = shared.clock.nanos();
    for (Exchange exchange : exchanges) {
      exchange.endWatchAt(now + ThreadLocalRandom.current().nextLong(spreadNanos + 1));
    }
    List.copyOf(connections).forEach(ClientConnection::leave);
  }

  void lastCall() {
    List.copyOf(exchanges).forEach(Exchange::lastCall);
  }

  void close() {
    List.copyOf(connections).forEach(ClientConnection::close);
  }

  private static void evictOldest(Set<ClientConnection> candidates) {
    ClientConnection oldest = candidates.iterator().next();
    candidates.remove(oldest);
    oldest.close();
  }
}
