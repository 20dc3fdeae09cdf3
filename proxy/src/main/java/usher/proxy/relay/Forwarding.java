package usher.proxy.relay;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import usher.core.admission.Permit;
import usher.core.request.Reason;
import usher.core.request.Refusal;
import usher.proxy.http.Stream;
import usher.proxy.http.StreamEnd;
import usher.proxy.http.StreamListener;
import usher.proxy.identity.Presentation;
import usher.proxy.identity.Verdict;
import usher.proxy.upstream.Route;
import usher.proxy.upstream.StreamRequest;
import usher.proxy.upstream.TrafficClass;

/** The server's side of an admitted exchange. It owns the permit, and ends it exactly once. */
final class Forwarding implements StreamRequest, StreamListener {
  /** They use no window, so nothing else holds back a Pod that sends them without end. */
  private static final int MAX_INTERIM_HEADS = 5;

  /** Far beyond the server's own deadline. Pings notice a dead HTTP/2 connection much sooner. */
  static final Duration SILENT_SERVER = Duration.ofMinutes(5);

  /** An informer lists again if its watch ends within a second without an event. */
  private static final long MIN_WATCH = Duration.ofMillis(1100).toNanos();

  /** For the rest of an event that is on its way, before a watch is ended without it. */
  private static final long MAX_WAIT_FOR_EVENT = Duration.ofSeconds(5).toNanos();

  private static final int UPLOAD_WIDER_BY = (512 << 10) - Stream.INITIAL_WINDOW;
  private final Exchange exchange;
  private final Shared shared;
  private final Stream client;
  private final Presentation presentation;
  private final boolean watchRequest;
  private final boolean longRunning;
  private final @Nullable WatchTerms watch;
  private final CallerBudget.Account widerWindows;
  private final Permit permit;
  private final Route route;
  private final Attempts attempts = new Attempts();

  /** Until the response begins. */
  private @Nullable RequestHead head;

  private CharSequence path;
  private TrafficClass lane;

  private @Nullable Stream server;
  private @Nullable ResponseBody response;
  private int uploadWidenedBy;
  private long uploaded;
  private int interimHeads;
  private boolean tunnel;
  private boolean halfClosed;
  private boolean stopped;
  private boolean ending;
  private long endAt;
  private long movedBytes;
  private long movedAt;

  Forwarding(
      Exchange exchange, RequestHead head, Verdict.Caller caller, Permit permit, Route route) {
    this.route = route;
    this.watch = head.info().isWatch() ? WatchTerms.of(head) : null;
    if (watch != null) {
      watch.applyTo(head.headers());
    }
    this.path = head.headers().path();
    this.widerWindows = exchange.loop.shared.widerWindows.of(exchange.account);
    this.exchange = exchange;
    this.shared = exchange.loop.shared;
    this.client = exchange.client;
    this.head = head;
    this.permit = permit;
    this.lane = head.lane(caller.known(), permit.expectedBytes());
    this.presentation = caller.presentation();
    this.watchRequest = head.info().isWatch();
    this.longRunning = head.info().isLongRunning();
    this.movedAt = exchange.arrivedAt;
  }

  void start() {
    if (watchRequest) {
      permit.whenRevoked(refusal -> exchange.loop.events.execute(() -> revoke(refusal)));
    }
    attempt();
  }

  private void revoke(Refusal refusal) {
    if (response == null) {
      exchange.answer(StatusResponse.of(refusal));
    } else {
      ending = false;
      endWatchAt(shared.clock.nanos());
    }
  }

  private void attempt() {
    if (!stopped) {
      route.open(exchange.loop.events, lane.afterGoAways(attempts.goAways()), presentation, this);
    }
  }

  @Override
  public boolean isWaiting() {
    return !stopped;
  }

  @Override
  public void onStream(Stream opened) {
    Http2Headers headers = Objects.requireNonNull(head).headers();
    RequestBody body = exchange.body;
    server = opened;
    opened.listen(this);
    route.address(headers, path);
    permit.sentTo(route.server());
    shared.upstream.authorize(headers, presentation);
    opened.writeHeaders(headers, body.hasEnded() && body.bytes() == 0);
    body.sendTo(opened);
  }

  @Override
  public void onUnreachable(Throwable cause) {
    if (route.tryElsewhere()) {
      attemptSoon();
    } else {
      exchange.refuse(Reason.NO_UPSTREAM, "");
    }
  }

  /** Returns false if there is no stream to the server for these bytes. */
  boolean upload(ByteBuf data, boolean end) {
    if (server == null) {
      return false;
    }
    uploaded += data.readableBytes();
    server.writeData(data);
    exchange.body.keep(data, end);
    if (end) {
      halfClosed = tunnel;
      server.end();
    } else if (uploadWidenedBy == 0
        && uploaded > Stream.INITIAL_WINDOW
        && widerWindows.take(UPLOAD_WIDER_BY, 1.0)) {
      uploadWidenedBy = UPLOAD_WIDER_BY;
      client.widenWindow(UPLOAD_WIDER_BY);
    }
    return true;
  }

  @Override
  public void onFlushed() {
    if (server != null) {
      client.releaseWindow(server.backlog());
    }
  }

  @Override
  public void onHeaders(Http2Headers headers, boolean end) {
    int status = headers.getInt(Http2Headers.PseudoHeaderName.STATUS.value(), 0);
    // An aggregated API's 101 comes as it wrote it, perhaps with no Connection header.
    List<CharSequence> protocols =
        status == 101 ? headers.getAll(HttpHeaderNames.UPGRADE) : List.of();
    HopByHop.strip(headers);
    if (status < 200 && status != 101) {
      if (interimHeads < MAX_INTERIM_HEADS) {
        interimHeads++;
        client.writeHeaders(headers, false);
      }
      return;
    }
    if (status == 429 && !ResponseBody.isApiType(headers) && movedAfterRefusal()) {
      return;
    }
    if (status == 101) {
      HopByHop.upgrade(headers, protocols);
      tunnel = true;
      shared.tunnels.incrementAndGet();
    }

    head = null;
    path = "";
    response =
        new ResponseBody(
            shared,
            exchange.account,
            watch,
            headers,
            Objects.requireNonNull(server),
            client,
            permit);
    permit.responded(status, ResponseBody.isApiType(headers));
    exchange.responding(status, headers);
    client.writeHeaders(headers, end);
  }

  @Override
  public void onData(ByteBuf data, boolean end) {
    if (response != null) {
      response.pass(data, end);
      route.heard();
    }
    if (end) {
      halfClosed = tunnel;
      client.end();
    }
  }

  @Override
  public void onTrailers(Http2Headers trailers) {
    HopByHop.strip(trailers);
    client.trailers(trailers);
  }

  @Override
  public void onClosed(StreamEnd how) {
    server = null;
    if (response == null) {
      unanswered(how, Objects.requireNonNull(head));
    } else if (tunnel || how == StreamEnd.COMPLETE) {
      stopped = true;
      route.release();
      permit.complete(response.uncompressedBytes());
      exchange.letGo();
      if (tunnel) {
        client.hangUp();
      }
    } else if (response.isWatch()) {
      endWatch();
    } else {
      exchange.letGo();
      client.cutOff();
    }
  }

  boolean hasResponded() {
    return response != null;
  }

  long responseBytes() {
    return response == null ? 0 : response.received();
  }

  boolean isWatch() {
    return response != null && response.isWatch();
  }

  /** People page through logs and leave shells open. */
  boolean mayGoUnread() {
    return (longRunning || tunnel) && !watchRequest;
  }

  void clientFlushed() {
    if (response != null && !stopped) {
      response.clientFlushed();
    }
  }

  void clientClosed() {
    if (tunnel) {
      shared.tunnels.decrementAndGet();
      if (server != null) {
        // What the client sent last is still delivered.
        server.listen(null);
        server.hangUp();
        server = null;
      }
    }
    stop();
    widerWindows.giveBack(uploadWidenedBy);
    if (response != null) {
      response.release();
    }
  }

  /** Cancels the server's stream and gives the permit back. Safe to repeat. */
  void stop() {
    if (server != null) {
      server.reset();
      server = null;
    }
    if (response != null) {
      response.stop();
    }
    if (!stopped) {
      stopped = true;
      route.release();
      permit.abandon();
    }
  }

  void endWatchAt(long moment) {
    if (watchRequest && !ending) {
      ending = true;
      endAt = moment;
    }
  }

  void lastCall() {
    if (response == null && (server == null || watchRequest)) {
      exchange.refuse(Reason.SHUTTING_DOWN, "");
    } else if (isWatch()) {
      endWatchNow();
    } else if (tunnel) {
      exchange.letGo();
      client.hangUp();
    }
  }

  void sweep(long now) {
    if (response != null) {
      response.sweep();
      // A connection can stall while this stream is only waiting for its turn on it.
      clientFlushed();
      if (response.isWatch()
          && !ending
          && !response.isMidEvent()
          && route.shouldLeave(response.isResumable())) {
        endWatchAt(now);
      }
    }
    boolean midEvent = !stopped && response != null && response.isMidEvent();
    if (ending && now - endAt >= (midEvent ? MAX_WAIT_FOR_EVENT : 0)) {
      ending = false;
      if (isWatch()) {
        endWatch();
      } else {
        lastCall();
      }
    }
    long moved = uploaded + (response == null ? -1 : response.received());
    boolean mayBeSilent =
        response == null
            ? mayGoUnread()
            : ((longRunning || tunnel) && !halfClosed) || response.isPaused();
    if (stopped || mayBeSilent || moved != movedBytes) {
      movedBytes = moved;
      movedAt = now;
    } else if (server != null && now - movedAt >= SILENT_SERVER.toNanos()) {
      server.reset();
      attempts.giveUp();
      onClosed(StreamEnd.LOST);
    }
  }

  /** Ends it soon, but not so soon that an informer would list again. */
  private void endWatch() {
    exchange.letGo();
    endAt = exchange.arrivedAt + MIN_WATCH;
    ending = shared.clock.nanos() - endAt < 0;
    if (!ending) {
      endWatchNow();
    }
  }

  void endWatchNow() {
    exchange.letGo();
    Objects.requireNonNull(response).endEarly();
  }

  /** A 429 in plain text is the server's own, unless a proxied Pod sent it. Nothing was done. */
  private boolean movedAfterRefusal() {
    if (mayGoUnread()) {
      return false;
    }
    route.refused();
    if (!exchange.body.isWhole() || !route.tryElsewhere()) {
      return false;
    }
    Objects.requireNonNull(server).reset();
    server = null;
    attemptSoon();
    return true;
  }

  private void attemptSoon() {
    exchange.loop.events.execute(this::attempt);
  }

  private void unanswered(StreamEnd how, RequestHead request) {
    switch (attempts.after(how, request, exchange.body.isWhole())) {
      case SEND_AGAIN -> {
        // The other idle HTTP/1.1 connections may be as dead, and no ping would have shown it.
        lane = lane == TrafficClass.BULK ? TrafficClass.LIST : lane;
        // Without another server to go to, a new connection to this one may do.
        route.tryElsewhere();
        attemptSoon();
      }
      case ASK_TO_RETRY -> exchange.refuse(Reason.NO_UPSTREAM, "");
      case TOO_LARGE -> exchange.onMalformed(431, "the request's headers are too large");
      case BAD_GATEWAY -> {
        String outcome = request.isRepeatable() ? "" : "; the request may have been applied";
        exchange.answer(
            new StatusResponse(502, "usher got no answer from the API server" + outcome));
      }
    }
  }
}
