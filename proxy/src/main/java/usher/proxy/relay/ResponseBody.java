package usher.proxy.relay;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import usher.core.admission.Permit;
import usher.proxy.http.Stream;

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

  private final CallerBudget.Account widerWindows;
  private final Stream server;
  private final Stream client;
  private final Permit permit;
  private final @Nullable WatchTerms watch;
  private final boolean encoded;
  private final boolean gzip;
  private final @Nullable WholeEvents events;
  private long received;
  private int lastFourBytes;
  private int widenedBy;
  private boolean paused;

  ResponseBody(
      Shared shared,
      String caller,
      @Nullable WatchTerms terms,
      Http2Headers headers,
      Stream server,
      Stream client,
      Permit permit) {
    this.widerWindows = shared.widerWindows.of(caller);
    this.server = server;
    this.client = client;
    this.permit = permit;
    this.gzip = headers.contains(HttpHeaderNames.CONTENT_ENCODING, "gzip", true);
    this.encoded = headers.contains(HttpHeaderNames.CONTENT_ENCODING);
    this.watch =
        "200".contentEquals(headers.status()) && !headers.contains(HttpHeaderNames.CONTENT_LENGTH)
            ? terms
            : null;
    WatchFormat format =
        watch == null || encoded != gzip
            ? null
            : WatchFormat.of(headers.get(HttpHeaderNames.CONTENT_TYPE, "").toString());
    this.events =
        watch == null || format == null
            ? null
            : new WholeEvents(format, gzip, watch, shared.halfEvents.of(caller), client);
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
    return watch != null;
  }

  /** Whether the client could now resume where it is, and has shown that it would. */
  boolean isResumable() {
    return watch != null
        && watch.resumes()
        && (events == null ? !watch.hasInitialEvents() && !encoded : events.hasSentInitialEvents());
  }

  /** Ends a watch that the server has not ended. */
  void endEarly() {
    if (events != null) {
      events.endEarly();
    } else if (encoded || Objects.requireNonNull(watch).needsWarning()) {
      client.cutOff();
    } else {
      client.end();
    }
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
    received += bytes;
    for (int i = Math.max(0, bytes - Integer.BYTES); gzip && i < bytes; i++) {
      lastFourBytes = lastFourBytes >>> 8 | data.getByte(data.readerIndex() + i) << 24;
    }
    if (events == null) {
      client.writeData(data);
    } else {
      bytes = events.pass(data);
    }
    if (bytes > 0) {
      permit.received(bytes);
    }
    if (events != null && events.passedMark()) {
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
    return gzip && watch == null && received >= Integer.BYTES
        ? Integer.toUnsignedLong(lastFourBytes)
        : 0;
  }

  void sweep() {
    if (events != null) {
      events.passIfBalanced();
    }
  }

  void stop() {
    if (events != null) {
      events.close();
    }
  }

  /** Only once the client's stream is closed, since its backlog is what the window stood for. */
  void release() {
    stop();
    widerWindows.giveBack(widenedBy);
    widenedBy = 0;
  }

  /** Every response starts with a small window, and one that proves large earns a wide one. */
  private void widenIfBulky() {
    boolean watch = isWatch();
    int more = watch ? WATCH_WIDER_BY : WIDER_BY;
    if (widenedBy == 0
        && received > (watch ? 2 * Stream.INITIAL_WINDOW : Stream.INITIAL_WINDOW / 4)
        && !client.isBlocked()
        && widerWindows.take(more, watch ? WATCH_SHARE : 1.0)) {
      widenedBy = more;
      server.widenWindow(more);
    }
  }
}
