package usher.relay;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.admission.Permit;
import usher.request.RequestInfo;
import usher.wire.Stream;

/** Moves a response's body to the client as fast as it reads, and tells the permit what passes. */
final class ResponseBody {
  private static final int WIDER_BY = (1 << 20) - Stream.INITIAL_WINDOW;
  private static final int WATCH_WIDER_BY = (256 << 10) - Stream.INITIAL_WINDOW;

  /** Watches keep a wide window for long, so they get only part of what there is. */
  private static final double WATCH_SHARE = 0.5;

  private static final List<String> API_TYPES =
      List.of(
          "application/json",
          "application/vnd.kubernetes.protobuf",
          "application/yaml",
          "application/cbor");

  private final Shared shared;
  private final Stream server;
  private final Stream client;
  private final Permit permit;
  private final boolean watch;
  private final boolean gzip;
  private final @Nullable WholeEvents events;
  private long received;
  private int lastFourBytes;
  private int widenedBy;
  private boolean paused;

  ResponseBody(
      Shared shared,
      RequestInfo request,
      Http2Headers headers,
      Stream server,
      Stream client,
      Permit permit) {
    this.shared = shared;
    this.server = server;
    this.client = client;
    this.permit = permit;
    this.gzip = headers.contains(HttpHeaderNames.CONTENT_ENCODING, "gzip", true);
    this.watch =
        request.isWatch()
            && "200".contentEquals(headers.status())
            && !headers.contains(HttpHeaderNames.CONTENT_LENGTH)
            && !headers.contains(HttpHeaderNames.CONTENT_ENCODING);
    EventScanner.Format format =
        watch
            ? EventScanner.Format.of(headers.get(HttpHeaderNames.CONTENT_TYPE, "").toString())
            : null;
    this.events =
        format == null
            ? null
            : new WholeEvents(
                new EventScanner(format, expectsMark(request)), shared.halfEvents, client);
  }

  static boolean isApiType(Http2Headers response) {
    String contentType = response.get(HttpHeaderNames.CONTENT_TYPE, "").toString();
    for (String type : API_TYPES) {
      if (contentType.startsWith(type)) {
        return true;
      }
    }
    return false;
  }

  /** Whether this is a stream of events, which can be ended early and still be whole. */
  boolean isWatch() {
    return watch;
  }

  boolean isMidEvent() {
    return events != null && events.isMidEvent();
  }

  boolean isPaused() {
    return paused;
  }

  long received() {
    return received;
  }

  void pass(ByteBuf data, boolean end) {
    int bytes = data.readableBytes();
    if (bytes > 0) {
      received += bytes;
      permit.received(bytes);
    }
    for (int i = Math.max(0, bytes - Integer.BYTES); gzip && i < bytes; i++) {
      lastFourBytes = lastFourBytes >>> 8 | data.getByte(data.readerIndex() + i) << 24;
    }
    if (events == null) {
      client.writeData(data);
    } else if (events.pass(data)) {
      permit.initialEventsEnded();
    }
    if (!end) {
      server.releaseWindow(client.backlog());
      widenIfBulky();
    } else if (events != null) {
      events.passHalf();
    }
  }

  void clientFlushed() {
    server.releaseWindow(client.backlog());
    // HTTP/2 returns window by halves, so the server may be stopped with only half of it held.
    boolean heldBack = client.isBlocked() && client.backlog() >= server.window() / 2;
    if (heldBack != paused) {
      paused = heldBack;
      permit.readerPaused(heldBack);
    }
  }

  /** The size in a gzip body's trailer, or 0. */
  long uncompressedBytes() {
    return gzip && received >= Integer.BYTES ? Integer.toUnsignedLong(lastFourBytes) : 0;
  }

  void sweep() {
    if (events != null) {
      events.passIfBalanced();
    }
  }

  void dropHalfEvent() {
    if (events != null) {
      events.dropHalf();
    }
  }

  /** Only once the client's stream is closed, since its backlog is what the window stood for. */
  void release() {
    dropHalfEvent();
    shared.widerWindows.giveBack(widenedBy);
    widenedBy = 0;
  }

  /** Every response starts with a small window, and one that proves large earns a wide one. */
  private void widenIfBulky() {
    int more = watch ? WATCH_WIDER_BY : WIDER_BY;
    if (widenedBy == 0
        && received > (watch ? 2 * Stream.INITIAL_WINDOW : Stream.INITIAL_WINDOW / 4)
        && !client.isBlocked()
        && shared.widerWindows.take(more, watch ? WATCH_SHARE : 1.0)) {
      widenedBy = more;
      server.widenWindow(more);
    }
  }

  private static boolean expectsMark(RequestInfo request) {
    return request.query().sendsInitialEvents() && request.query().isTrue("allowWatchBookmarks");
  }
}
