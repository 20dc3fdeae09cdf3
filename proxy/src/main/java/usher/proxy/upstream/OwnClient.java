package usher.proxy.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import usher.core.request.User;
import usher.proxy.http.StreamListener;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.Reviewer;
import usher.proxy.identity.UserHeaders;

/** Makes usher's own calls and reviews, all on one event loop so that they share connections. */
final class OwnClient implements ApiClient, Reviewer, ServerProbe {
  /** A review passes through admission webhooks, which may hang for 30 s and then be ignored. */
  private static final Duration REVIEW_TIMEOUT = Duration.ofSeconds(35);

  private static final int MAX_ANSWER = 32 << 20;

  private final Upstream upstream;
  private final @Nullable Member server;
  private final EventLoop loop;

  /** The server is null for whichever suits. */
  OwnClient(Upstream upstream, @Nullable Member server) {
    this.upstream = upstream;
    this.server = server;
    this.loop = upstream.home;
  }

  @Override
  public CompletableFuture<Response> call(
      String method, String target, @Nullable String json, Duration timeout) {
    return collect(asUsher(TrafficClass.OWN_CALL, method, target, json), timeout);
  }

  @Override
  public Stream stream(String target, StreamListener listener) {
    OwnCall call =
        new OwnCall(
            upstream, server, asUsher(TrafficClass.OWN_STREAM, "GET", target, null), listener);
    call.start();
    return () -> call.cancel(new CancellationException("the call was cancelled"));
  }

  @Override
  public CompletableFuture<Answer> postAsCaller(
      Presentation presentation, Http2Headers shown, String target, String json) {
    Http2Headers headers = headers("POST", target, json).add(shown);
    return review(new OwnCall.Request(TrafficClass.REVIEW, presentation, headers, json));
  }

  @Override
  public CompletableFuture<Answer> postAsUsher(String target, String json) {
    return review(asUsher(TrafficClass.REVIEW, "POST", target, json));
  }

  @Override
  public String url() {
    return Objects.requireNonNull(server).endpoint.name();
  }

  @Override
  public CompletableFuture<List<Principal>> namedAuthorities() {
    return Objects.requireNonNull(server).backend.namedAuthorities();
  }

  @Override
  public CompletableFuture<Response> ask(
      Presentation presentation, Http2Headers shown, String target, @Nullable String json) {
    Http2Headers headers = headers(json == null ? "GET" : "POST", target, json).add(shown);
    return collect(
        new OwnCall.Request(TrafficClass.APART, presentation, headers, json), REVIEW_TIMEOUT);
  }

  private CompletableFuture<Answer> review(OwnCall.Request request) {
    return collect(request, REVIEW_TIMEOUT).thenApply(r -> new Answer(r.status(), r.body()));
  }

  private OwnCall.Request asUsher(
      TrafficClass lane, String method, String target, @Nullable String json) {
    Http2Headers headers = headers(method, target, json);
    User actAs = upstream.access().credentials().actAs();
    if (actAs != null) {
      headers.add(UserHeaders.IMPERSONATION.of(actAs));
    }
    return new OwnCall.Request(lane, Presentation.USHER, headers, json);
  }

  private Http2Headers headers(String method, String target, @Nullable String json) {
    Http2Headers headers = new DefaultHttp2Headers(false).method(method).path(target);
    headers.add(HttpHeaderNames.USER_AGENT, "usher");
    headers.add(HttpHeaderNames.ACCEPT, "application/json, */*");
    if (json != null) {
      headers.add(
          HttpHeaderNames.CONTENT_TYPE,
          method.equals("PATCH")
              ? "application/merge-patch+json"
              : HttpHeaderValues.APPLICATION_JSON);
      headers.addInt(HttpHeaderNames.CONTENT_LENGTH, json.getBytes(UTF_8).length);
    }
    headers.add(HttpHeaderNames.VIA, upstream.mark());
    return headers;
  }

  private CompletableFuture<Response> collect(OwnCall.Request request, Duration timeout) {
    Collector collector = new Collector();
    OwnCall call = new OwnCall(upstream, server, request, collector);
    try {
      Runnable giveUp =
          () ->
              call.cancel(
                  new IOException(
                      call.server() + " did not answer within " + timeout.toMillis() + " ms"));
      Future<?> timer = loop.schedule(giveUp, timeout.toNanos(), TimeUnit.NANOSECONDS);
      collector.response.whenComplete(
          (response, failure) -> {
            timer.cancel(false);
            if (failure != null) {
              call.cancel(failure);
            }
          });
      call.start();
    } catch (RejectedExecutionException closed) {
      collector.onEnd(new IOException("usher is shutting down"));
    }
    return collector.response;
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
      if (body.size() + bytes.length > MAX_ANSWER) {
        onEnd(new IOException("the answer is larger than " + (MAX_ANSWER >> 20) + " MiB"));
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
