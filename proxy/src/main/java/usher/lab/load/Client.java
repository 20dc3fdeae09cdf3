package usher.lab.load;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import usher.lab.LabException;

/**
 * One user's program: a token, a user agent, and one connection, with more only past the server's
 * stream limit. It asks for JSON and no compression. Owned by its thread.
 */
public final class Client {
  private static final int BATCH_WIDTH = 32;

  private final LoadThread thread;
  private final Target target;
  private final AsciiString authority;
  private final AsciiString authorization;
  private final AsciiString userAgent;
  private final List<ClientConnection> connections = new ArrayList<>();

  public Client(LoadThread thread, Target target, String token, String userAgent) {
    this.thread = thread;
    this.target = target;
    this.authority = new AsciiString(target.url().getAuthority());
    this.authorization = new AsciiString("Bearer " + token);
    this.userAgent = new AsciiString(userAgent);
  }

  /** Sends the requests a few at a time, and returns when all have been served. */
  public void sendAll(List<Request> requests) {
    Iterator<Request> unsent = requests.iterator();
    CompletableFuture<?>[] senders = new CompletableFuture<?>[BATCH_WIDTH];
    Arrays.setAll(senders, unused -> thread.ask(() -> sendEach(unsent)));
    try {
      CompletableFuture.allOf(senders).orTimeout(2, TimeUnit.MINUTES).join();
    } catch (CompletionException e) {
      throw new LabException("cannot create the objects", e.getCause() == null ? e : e.getCause());
    }
  }

  /** Completes when the request has ended, however. Safe on any thread. */
  public CompletableFuture<?> call(Request request) {
    CompletableFuture<Attempt> ended = new CompletableFuture<>();
    thread.execute(() -> send(request, BodyReader.EVERYTHING, ended::complete));
    return ended;
  }

  private CompletableFuture<Boolean> sendEach(Iterator<Request> unsent) {
    if (!unsent.hasNext()) {
      return CompletableFuture.completedFuture(true);
    }
    CompletableFuture<Attempt> ended = new CompletableFuture<>();
    send(unsent.next(), BodyReader.EVERYTHING, ended::complete);
    return ended.thenCompose(
        attempt ->
            attempt.served()
                ? sendEach(unsent)
                : CompletableFuture.failedFuture(new LabException(attempt.cause())));
  }

  LoadThread thread() {
    return thread;
  }

  void send(Request request, BodyReader reader, Consumer<Attempt> onEnd) {
    send(new Attempt(request, reader, onEnd));
  }

  void send(Attempt attempt) {
    if (thread.closed()) {
      return;
    }
    for (ClientConnection connection : connections) {
      if (connection.hasRoom()) {
        connection.send(attempt);
        return;
      }
    }
    ClientConnection connection = new ClientConnection(this, target);
    connections.add(connection);
    connection.send(attempt);
    connection.connect(thread.connector());
  }

  void forget(ClientConnection connection) {
    connections.remove(connection);
  }

  Http2Headers headers(Request request) {
    Http2Headers headers =
        new DefaultHttp2Headers(false, 8)
            .method(request.method().asciiName())
            .scheme(HttpScheme.HTTPS.name())
            .authority(authority)
            .path(request.target())
            .add(HttpHeaderNames.ACCEPT, HttpHeaderValues.APPLICATION_JSON)
            .add(HttpHeaderNames.AUTHORIZATION, authorization)
            .add(HttpHeaderNames.USER_AGENT, userAgent);
    request.headers().forEach(headers::set);
    if (!request.body().isEmpty()) {
      headers.addInt(HttpHeaderNames.CONTENT_LENGTH, request.body().length());
    }
    return headers;
  }
}
