package usher.proxy.http;

import io.netty.channel.Channel;
import io.netty.handler.ssl.ApplicationProtocolNames;
import java.util.function.Consumer;

/** Starts HTTP at the end of an open channel's pipeline, in the version that TLS agreed on. */
public final class Connections {
  /** What Go's clients take. */
  static final int RESPONSE_HEADER_BYTES = 10 << 20;

  private Connections() {}

  /** The acceptor must give each new stream a listener. */
  public static Connection.Inbound serve(
      Channel channel, String protocol, InboundLimits limits, Consumer<Stream> acceptor) {
    Sockets.encryptWritesWhole(channel);
    if (!protocol.equals(ApplicationProtocolNames.HTTP_2)) {
      Http1Server server = new Http1Server(channel, limits, acceptor);
      channel.pipeline().addLast(server);
      return server;
    }
    Http2Server server = new Http2Server(channel, limits, acceptor);
    channel.pipeline().addLast(server);
    return server;
  }

  /** {@code onRoom} runs whenever the room may have grown, first when the connection is ready. */
  public static Connection.Outbound connect(Channel channel, String protocol, Runnable onRoom) {
    Sockets.encryptWritesWhole(channel);
    if (!protocol.equals(ApplicationProtocolNames.HTTP_2)) {
      Http1Client client = new Http1Client(channel, onRoom);
      channel.pipeline().addLast(client);
      channel.eventLoop().execute(onRoom);
      return client;
    }
    Http2Client client = new Http2Client(channel, onRoom);
    channel.pipeline().addLast(client);
    return client;
  }
}
