package usher.proxy.upstream;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.proxy.http.Connection;
import usher.proxy.http.Connections;
import usher.proxy.http.Sockets;

/** One connection to the server, and whether it is alive. Owned by its event loop. */
final class ServerConnection extends ChannelInboundHandlerAdapter {
  private static final Logger log = LoggerFactory.getLogger(ServerConnection.class);
  private static final long PING_AFTER = Duration.ofSeconds(5).toNanos();
  private static final long DOUBT_AFTER = Duration.ofSeconds(3).toNanos();
  private static final long CLOSE_AFTER = Duration.ofSeconds(15).toNanos();

  /** Well under the server's 90 s, so that a write is not sent just as it hangs up. */
  private static final long IDLE_LIMIT = Duration.ofSeconds(45).toNanos();

  private final Channel channel;
  private final Promise<ServerConnection> ready;
  private Connection.@Nullable Outbound http;
  private @Nullable Runnable onRoom;
  private String protocol = "";
  private boolean bulk;
  private boolean heard = true;
  private boolean used = true;
  private boolean pinged;
  private boolean doubted;
  private long heardAt;
  private long usedAt;
  private long pingedAt;

  /** Whether the pool has this among those with room. */
  boolean listed;

  ServerConnection(Channel channel, Promise<ServerConnection> ready) {
    this.channel = channel;
    this.ready = ready;
  }

  void start(String agreedProtocol) {
    protocol = agreedProtocol;
    http = Connections.connect(channel, protocol, this::roomChanged);
    channel.pipeline().addLast(this);
  }

  /**
   * Makes this a connection of {@link TrafficClass#BULK}. If the server did not say that it speaks
   * HTTP/1.1, it closes and returns false.
   */
  boolean turnToBulk() {
    bulk = protocol.equals(ApplicationProtocolNames.HTTP_1_1);
    if (bulk) {
      http().favourBulk();
      Sockets.probePath(channel, PING_AFTER, CLOSE_AFTER);
    } else {
      channel.close();
    }
    return bulk;
  }

  void onRoom(Runnable listener) {
    onRoom = listener;
  }

  Channel channel() {
    return channel;
  }

  Connection.Outbound http() {
    return Objects.requireNonNull(http);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    heard = true;
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    log.debug("A connection to the API server failed: {}", cause.toString());
    ready.tryFailure(cause);
    Sockets.closeAbruptly(channel);
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    ready.tryFailure(new IOException("the connection was closed before it was ready"));
  }

  /** Reading the clock here, and not for each event, keeps it off the path of requests. */
  void sweep(long now, Health health) {
    if (heard) {
      heard = false;
      pinged = false;
      doubted = false;
      heardAt = now;
      health.heard(now);
    }
    if (used || !http().isIdle()) {
      used = false;
      usedAt = now;
    }
    if (now - usedAt >= IDLE_LIMIT) {
      http().drain();
    } else if (bulk) {
      // It cannot ping, so it goes by what the other connections have found.
      if (!health.isAvailable() && now - heardAt >= PING_AFTER + CLOSE_AFTER) {
        Sockets.closeAbruptly(channel);
      }
    } else if (!pinged) {
      pinged = now - heardAt >= PING_AFTER && http().ping();
      pingedAt = now;
    } else if (now - pingedAt >= CLOSE_AFTER) {
      Sockets.closeAbruptly(channel);
    } else if (now - pingedAt >= DOUBT_AFTER && !doubted) {
      doubted = true;
      health.failed(pingedAt, new IOException("a ping went unanswered"));
    }
  }

  private void roomChanged() {
    used = true;
    if (onRoom != null) {
      onRoom.run();
    } else if (http().room() > 0) {
      ready.trySuccess(this);
    }
  }
}
