package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import usher.core.time.Guarded;
import usher.proxy.http.Sockets;
import usher.proxy.identity.Presentation;

/**
 * One event loop's connections for one traffic class and one client certificate. Owned by that
 * loop.
 */
final class Pool {
  /** Handshakes are costly for the server, so a crowd's connections are opened a few at a time. */
  private static final int MAX_DIALS = 8;

  /** The kernel may hold megabytes for each whose client does not read. */
  private static final int MAX_BULK_CONNECTIONS = 8;

  private static final long BULK_RETRY_NANOS = Duration.ofMinutes(1).toNanos();

  private final Connector connector;
  private final Dialer dialer;
  private final Health health;
  private final EventLoop loop;
  private final TrafficClass trafficClass;
  private final Presentation presentation;
  private final Set<ServerConnection> connections = new HashSet<>();
  private final ArrayDeque<ServerConnection> withRoom = new ArrayDeque<>();
  private final ArrayDeque<StreamRequest> waiting = new ArrayDeque<>();
  private @Nullable TlsProfile profile;
  private int streamsPerConnection;
  private int dials;
  private long bulkDialFrom;
  private boolean serveScheduled;

  Pool(
      Connector connector,
      Dialer dialer,
      Health health,
      EventLoop loop,
      TrafficClass trafficClass,
      Presentation presentation) {
    this.connector = connector;
    this.dialer = dialer;
    this.health = health;
    this.loop = loop;
    this.trafficClass = trafficClass;
    this.presentation = presentation;
    this.streamsPerConnection =
        trafficClass.transport() == TrafficClass.Transport.HTTP2_IF_POSSIBLE ? 100 : 1;
    this.bulkDialFrom = now();
  }

  void open(StreamRequest request) {
    if (health.isAvailable()) {
      waiting.add(request);
      serve();
    } else {
      request.onUnreachable(health.lastFailure());
    }
  }

  /** Never waits: with no connection free it returns false, and dials one for a later request. */
  boolean openIfFree(StreamRequest request) {
    if (!health.isAvailable()) {
      return false;
    }
    TlsProfile current = followRotation();
    ServerConnection connection = firstWithRoom();
    if (connection != null) {
      request.onStream(connection.http().open());
      return true;
    }
    if (dials == 0 && connections.size() < MAX_BULK_CONNECTIONS && now() - bulkDialFrom >= 0) {
      dial(current);
    }
    return false;
  }

  /** Called from inside a connection's own callbacks, so new streams start only afterwards. */
  private void roomChanged(ServerConnection connection) {
    if (!connection.listed) {
      connection.listed = true;
      // The latest used comes first, so that spare ones fall idle and are closed.
      withRoom.addFirst(connection);
    }
    if (!waiting.isEmpty() && !serveScheduled) {
      serveScheduled = true;
      loop.execute(
          () -> {
            serveScheduled = false;
            serve();
          });
    }
  }

  void sweep(long now) {
    List.copyOf(connections)
        .forEach(each -> Guarded.run("Sweeping a connection", () -> each.sweep(now, health)));
  }

  /** Each connection closes once its streams have ended. usher's own watches start anew at once. */
  void drain() {
    if (trafficClass == TrafficClass.OWN_STREAM) {
      close();
    } else if (waiting.isEmpty()) {
      List.copyOf(connections).forEach(each -> each.http().drain());
    }
  }

  void close() {
    List.copyOf(connections).forEach(each -> Sockets.closeAbruptly(each.channel()));
    failWaiting(new IOException("usher is shutting down"));
  }

  private void serve() {
    TlsProfile current = followRotation();
    while (!waiting.isEmpty()) {
      ServerConnection connection = firstWithRoom();
      if (!waiting.element().isWaiting()) {
        waiting.remove();
      } else if (connection == null) {
        break;
      } else {
        waiting.remove().onStream(connection.http().open());
      }
    }
    while (dials < MAX_DIALS && dials * streamsPerConnection < waiting.size()) {
      dial(current);
    }
  }

  private @Nullable ServerConnection firstWithRoom() {
    while (!withRoom.isEmpty() && withRoom.element().http().room() == 0) {
      withRoom.remove().listed = false;
    }
    return withRoom.peek();
  }

  private void dial(TlsProfile current) {
    dials++;
    long startedAt = now();
    boolean room = connector.hasRoomFor(current.transport());
    Future<ServerConnection> dial =
        room
            ? dialer.dial(loop, current)
            : loop.newFailedFuture(new IOException("too many connections are open"));
    dial.addListener(
        done -> {
          if (dial.isSuccess()) {
            health.connected();
          } else if (room && !dialer.isClosed()) {
            health.failed(startedAt, dial.cause());
          }
          loop.execute(() -> dialed(dial, current));
        });
  }

  /** After a rotation, open streams carry on where they are and new ones get new connections. */
  private TlsProfile followRotation() {
    TlsProfile current = connector.profile(trafficClass, presentation);
    if (!current.equals(profile)) {
      profile = current;
      List.copyOf(connections).forEach(each -> each.http().drain());
    }
    return current;
  }

  private void dialed(Future<ServerConnection> dial, TlsProfile dialedWith) {
    dials--;
    if (trafficClass == TrafficClass.BULK && !(dial.isSuccess() && dial.getNow().turnToBulk())) {
      bulkDialFrom = now() + BULK_RETRY_NANOS;
      return;
    }
    if (!dial.isSuccess()) {
      failWaiting(dial.cause());
      return;
    }
    ServerConnection connection = dial.getNow();
    int room = connection.http().room();
    connections.add(connection);
    connection.channel().closeFuture().addListener(closed -> forget(connection));
    connection.onRoom(() -> roomChanged(connection));
    if (room == 0) {
      failWaiting(new IOException("the server closed a new connection before it was used"));
    } else if (!dialedWith.equals(profile) || dialer.isClosed()) {
      connection.http().drain();
    }
    streamsPerConnection = room > 0 ? room : streamsPerConnection;
    roomChanged(connection);
  }

  private long now() {
    return connector.clock.getAsLong();
  }

  private void forget(ServerConnection connection) {
    connections.remove(connection);
    if (connection.listed) {
      withRoom.remove(connection);
    }
    // Its streams are closed after this, which must not list it again.
    connection.listed = true;
  }

  /** Fails those that the lost connection was for, or all if no other is on its way. */
  private void failWaiting(Throwable cause) {
    int count = dials == 0 || dialer.isClosed() ? waiting.size() : streamsPerConnection;
    for (; count > 0 && !waiting.isEmpty(); count--) {
      StreamRequest request = waiting.remove();
      if (request.isWaiting()) {
        request.onUnreachable(cause);
      }
    }
  }
}
