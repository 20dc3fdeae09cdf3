package usher.proxy.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import usher.core.placement.PlacementHint;
import usher.proxy.http.Stream;
import usher.proxy.http.StreamEnd;
import usher.proxy.http.StreamListener;
import usher.proxy.identity.Presentation;

/** One request that usher makes itself. Owned by its event loop, but for starting and ending. */
final class OwnCall implements StreamRequest, StreamListener {
  private static final int MAX_ATTEMPTS = 8;

  private final Upstream upstream;
  private final EventLoop loop;
  private final Route route;
  private final CharSequence path;
  private final Request request;
  private final ApiClient.StreamListener listener;
  private @Nullable Stream stream;
  private int attempts;
  private int goAways;
  private boolean responded;
  private boolean ended;

  /** The headers have the method and target, and all else that this call adds. */
  record Request(
      TrafficClass lane, Presentation presentation, Http2Headers headers, @Nullable String json) {}

  OwnCall(
      Upstream upstream,
      @Nullable Member server,
      Request request,
      ApiClient.StreamListener listener) {
    this.upstream = upstream;
    this.loop = upstream.home;
    // Like a Lease, these are small and cannot wait.
    this.route = upstream.route(PlacementHint.LEASE, new VersionPin()).fixedAt(server);
    this.path = request.headers().path();
    this.request = request;
    this.listener = listener;
  }

  void start() {
    try {
      loop.execute(this::attempt);
    } catch (RejectedExecutionException closed) {
      end(new IOException("usher is shutting down"));
    }
  }

  String server() {
    return route.server().isEmpty() ? upstream.toString() : route.server();
  }

  void cancel(Throwable why) {
    try {
      loop.execute(() -> end(why));
    } catch (RejectedExecutionException closed) {
      // Closing the loop closed the connection, which ended the call.
    }
  }

  @Override
  public boolean isWaiting() {
    return !ended;
  }

  @Override
  public void onStream(Stream opened) {
    stream = opened;
    opened.listen(this);
    route.address(request.headers(), path);
    upstream.authorize(request.headers(), request.presentation());
    String json = request.json();
    opened.writeHeaders(request.headers(), json == null);
    if (json != null) {
      opened.writeData(Unpooled.wrappedBuffer(json.getBytes(UTF_8)));
      opened.end();
    }
  }

  @Override
  public void onUnreachable(Throwable cause) {
    if (route.tryElsewhere()) {
      start();
    } else {
      end(new IOException("cannot reach " + server() + ": " + Upstream.describe(cause), cause));
    }
  }

  @Override
  public void onHeaders(Http2Headers headers, boolean end) {
    int status = headers.getInt(Http2Headers.PseudoHeaderName.STATUS.value(), 0);
    if (status < 200) {
      return;
    }
    responded = true;
    route.release();
    if (status == 508 && upstream.isMarked(headers)) {
      upstream.foundSelf();
    } else if (status == 401) {
      upstream.unauthorized(request.presentation());
    }
    listener.onStatus(status);
  }

  @Override
  public void onData(ByteBuf data, boolean end) {
    if (data.isReadable()) {
      listener.onBytes(ByteBufUtil.getBytes(data));
    }
    if (stream != null) {
      stream.releaseWindow(0);
    }
  }

  @Override
  public void onClosed(StreamEnd ending) {
    stream = null;
    goAways += ending == StreamEnd.UNPROCESSED ? 1 : 0;
    if (ending == StreamEnd.COMPLETE) {
      end(null);
    } else if (!responded && attempts < MAX_ATTEMPTS && maySendAgain(ending)) {
      start();
    } else {
      end(new IOException(server() + " broke off before the end of its answer"));
    }
  }

  private boolean maySendAgain(StreamEnd ending) {
    boolean harmless = request.json() == null || request.lane() == TrafficClass.REVIEW;
    return ending == StreamEnd.UNPROCESSED || (harmless && route.tryElsewhere());
  }

  private void attempt() {
    if (!ended) {
      attempts++;
      route.open(loop, request.lane().afterGoAways(goAways), request.presentation(), this);
    }
  }

  private void end(@Nullable Throwable failure) {
    if (!ended) {
      ended = true;
      route.release();
      if (stream != null) {
        stream.reset();
      }
      listener.onEnd(failure);
    }
  }
}
