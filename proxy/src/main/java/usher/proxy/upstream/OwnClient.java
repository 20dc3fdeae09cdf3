package usher.proxy.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.EmptyHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.concurrent.Future;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import usher.core.request.User;
import usher.proxy.http.StreamListener;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.Reviewer;
import usher.proxy.identity.UserHeaders;

/** Makes usher's own calls and reviews, all on one event loop so that they share connections. */
final class OwnClient implements ApiClient, Reviewer {
  /** A review passes through admission webhooks, which may hang for 30 s and then be ignored. */
  private static final Duration REVIEW_TIMEOUT = Duration.ofSeconds(35);

  private static final int MAX_ANSWER_BYTES = 32 << 20;

  private final Connector connector;
  private final Supplier<Route> routes;
  private final Supplier<String> servers;

  /** {@code servers} names where the routes lead, for messages. */
  OwnClient(Connector connector, Supplier<Route> routes, Supplier<String> servers) {
    this.connector = connector;
    this.routes = routes;
    this.servers = servers;
  }

  @Override
  public CompletableFuture<Response> call(
      String method, String target, @Nullable String json, Duration timeout) {
    return collect(
        request(TrafficClass.OWN_CALL, Presentation.USHER, actAs(), method, target, json), timeout);
  }

  @Override
  public Stream stream(String target, StreamListener listener) {
    OwnSink sink =
        new OwnSink(
            request(TrafficClass.OWN_STREAM, Presentation.USHER, actAs(), "GET", target, null),
            listener);
    sink.start();
    return () -> sink.cancel(new CancellationException("the call was cancelled"));
  }

  @Override
  public CompletableFuture<Answer> postAsCaller(
      Presentation presentation, Http2Headers shown, String target, String json) {
    return ask(TrafficClass.REVIEW, presentation, shown, target, json)
        .thenApply(r -> new Answer(r.status(), r.body()));
  }

  @Override
  public CompletableFuture<Answer> postAsUsher(String target, String json) {
    return postAsCaller(Presentation.USHER, actAs(), target, json);
  }

  /** A question that changes nothing: a GET, or with a body a review. */
  CompletableFuture<Response> ask(
      TrafficClass trafficClass,
      Presentation presentation,
      Http2Headers shown,
      String target,
      @Nullable String json) {
    return collect(
        request(trafficClass, presentation, shown, json == null ? "GET" : "POST", target, json),
        REVIEW_TIMEOUT);
  }

  private Http2Headers actAs() {
    User actAs = connector.access.credentials().actAs();
    return actAs == null ? EmptyHttp2Headers.INSTANCE : UserHeaders.IMPERSONATION.of(actAs);
  }

  private UpstreamRequest request(
      TrafficClass trafficClass,
      Presentation presentation,
      Http2Headers shown,
      String method,
      String target,
      @Nullable String json) {
    Http2Headers headers = new DefaultHttp2Headers(false).method(method).path(target).add(shown);
    headers
        .add(HttpHeaderNames.USER_AGENT, "usher")
        .add(HttpHeaderNames.ACCEPT, "application/json, */*");
    connector.selfLoop.mark(headers);
    Json body = new Json(Unpooled.wrappedBuffer(json == null ? new byte[0] : json.getBytes(UTF_8)));
    if (json != null) {
      headers.add(
          HttpHeaderNames.CONTENT_TYPE,
          method.equals("PATCH") ? "application/merge-patch+json" : "application/json");
      headers.addInt(HttpHeaderNames.CONTENT_LENGTH, body.bytes().readableBytes());
    }
    boolean repeatable = json == null || trafficClass != TrafficClass.OWN_CALL;
    return new UpstreamRequest(
        headers, body, trafficClass, presentation, repeatable, UpstreamRequest.Kind.ORDINARY);
  }

  private CompletableFuture<Response> collect(UpstreamRequest request, Duration timeout) {
    Collector collector = new Collector();
    OwnSink sink = new OwnSink(request, collector);
    Runnable giveUp =
        () ->
            sink.cancel(
                new IOException(
                    sink.server() + " did not answer within " + timeout.toMillis() + " ms"));
    try {
      Future<?> timer = connector.home.schedule(giveUp, timeout.toNanos(), TimeUnit.NANOSECONDS);
      var unused =
          collector.response.whenComplete(
              (response, failure) -> {
                timer.cancel(false);
                if (failure != null) {
                  sink.cancel(failure);
                }
              });
    } catch (RejectedExecutionException closed) {
      // Starting fails for the same reason, and says so.
    }
    sink.start();
    return collector.response;
  }

  private record Json(ByteBuf bytes) implements UpstreamRequest.Body {
    @Override
    public boolean isAbsent() {
      return !bytes.isReadable();
    }

    @Override
    public void sendTo(usher.proxy.http.Stream server) {
      server.writeData(bytes);
      server.end();
    }
  }

  /** Hands a response to one of usher's own parts. It starts and is cancelled from any thread. */
  private final class OwnSink implements ResponseSink {
    private final Route route = routes.get();
    private final UpstreamCall call;
    private final StreamListener listener;
    private boolean ended;

    @SuppressWarnings("NullAway") // The call uses its sink only once it has started.
    OwnSink(UpstreamRequest request, StreamListener listener) {
      this.listener = listener;
      this.call = new UpstreamCall(connector.home, route, request, this);
    }

    void start() {
      try {
        connector.home.execute(call::start);
      } catch (RejectedExecutionException closed) {
        end(new IOException("usher is shutting down"));
      }
    }

    void cancel(Throwable why) {
      try {
        connector.home.execute(() -> end(why));
      } catch (RejectedExecutionException closed) {
        // Closing the loop closed the connection, which ended the call.
      }
    }

    String server() {
      return call.server().isEmpty() ? servers.get() : call.server();
    }

    @Override
    public void onHead(int status, Http2Headers headers, boolean end) {
      // usher's own watches are no load to be balanced.
      route.release();
      if (status == 508 && connector.selfLoop.isMarked(headers)) {
        connector.selfLoop.found().complete(null);
      }
      listener.onStatus(status);
    }

    @Override
    public void onData(ByteBuf data, boolean end) {
      if (data.isReadable()) {
        listener.onBytes(ByteBufUtil.getBytes(data));
      }
    }

    @Override
    public int backlog() {
      return 0;
    }

    @Override
    public void onEnd(Outcome outcome) {
      Throwable cause = call.unreachable();
      if (cause != null) {
        end(new IOException("cannot reach " + server() + ": " + Connector.describe(cause), cause));
      } else {
        end(
            outcome == Outcome.COMPLETE
                ? null
                : new IOException(server() + " broke off before the end of its answer"));
      }
    }

    private void end(@Nullable Throwable failure) {
      if (!ended) {
        ended = true;
        call.cancel();
        listener.onEnd(failure);
      }
    }
  }

  private static final class Collector implements StreamListener {
    final CompletableFuture<Response> response = new CompletableFuture<>();
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private int status;

    @Override
    public void onStatus(int received) {
      status = received;
    }

    @Override
    public void onBytes(byte[] bytes) {
      if (body.size() + bytes.length > MAX_ANSWER_BYTES) {
        onEnd(new IOException("the answer is larger than " + (MAX_ANSWER_BYTES >> 20) + " MiB"));
      } else {
        body.writeBytes(bytes);
      }
    }

    @Override
    public void onEnd(@Nullable Throwable failure) {
      if (failure == null) {
        response.complete(new Response(status, body.toString(UTF_8)));
      } else {
        response.completeExceptionally(failure);
      }
    }
  }
}
