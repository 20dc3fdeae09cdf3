package usher.lab.load;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * One user's program: a token, a user agent, and one connection, with more only past the server's
 * stream limit. It asks for JSON and no compression. Owned by its lane.
 */
public final class Client {
  /** What client-go lets a server send on one stream before it has been read. */
  private static final int USUAL_WINDOW = 4 << 20;

  final int streamWindow;
  private final Lane lane;
  private final Server server;
  private final AsciiString authorization;
  private final AsciiString userAgent;
  private final List<Connection> connections = new ArrayList<>();

  public Client(Lane lane, Server server, String token, String userAgent) {
    this(lane, server, token, userAgent, USUAL_WINDOW);
  }

  public Client(Lane lane, Server server, String token, String userAgent, int streamWindow) {
    this.streamWindow = streamWindow;
    this.lane = lane;
    this.server = server;
    this.authorization = new AsciiString("Bearer " + token);
    this.userAgent = new AsciiString(userAgent);
  }

  Lane lane() {
    return lane;
  }

  void send(Request request, Reader reader, Consumer<Outcome> onEnd) {
    send(new Call(request, reader, onEnd));
  }

  void send(Call call) {
    if (lane.closed()) {
      return;
    }
    for (Connection connection : connections) {
      if (connection.hasRoom()) {
        connection.send(call);
        return;
      }
    }
    Connection connection = new Connection(this);
    connections.add(connection);
    connection.send(call);
    connection.connect(lane.connector(), server);
  }

  void forget(Connection connection) {
    connections.remove(connection);
  }

  Http2Headers headers(Request request) {
    Http2Headers headers =
        new DefaultHttp2Headers(false, 8)
            .method(request.method)
            .scheme(HttpScheme.HTTPS.name())
            .authority(server.authority())
            .path(request.target)
            .add(HttpHeaderNames.ACCEPT, HttpHeaderValues.APPLICATION_JSON)
            .add(HttpHeaderNames.AUTHORIZATION, authorization)
            .add(HttpHeaderNames.USER_AGENT, userAgent);
    request.headers.forEach(headers::set);
    if (request.body.length > 0) {
      headers
          .add(HttpHeaderNames.CONTENT_TYPE, request.contentType)
          .addInt(HttpHeaderNames.CONTENT_LENGTH, request.body.length);
    }
    return headers;
  }
}
