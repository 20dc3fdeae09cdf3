package usher.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a watch's events end, and the bookmark that closes its initial events.
 *
 * <p>An event is a bookmark only if it starts as one, and the server alone writes a bookmark's
 * object, so no user's data can pass for the mark.
 */
final class EventScanner {
  private static final int LENGTH_BYTES = 4;
  private static final int LARGEST_BOOKMARK = 16 * 1024;

  /** How the events are delimited, and how they spell a bookmark and the mark. */
  enum Format {
    JSON("{\"type\":\"BOOKMARK\"", "\"k8s.io/initial-events-end\":\"true\""),
    PROTOBUF("\n\bBOOKMARK", "k8s.io/initial-events-end\022\004true");

    private final String bookmark;
    private final String mark;

    Format(String bookmark, String mark) {
      this.bookmark = bookmark;
      this.mark = mark;
    }

    static @Nullable Format of(String contentType) {
      if (contentType.startsWith("application/vnd.kubernetes.protobuf")) {
        return PROTOBUF;
      }
      return contentType.startsWith("application/json") ? JSON : null;
    }
  }

  private final Format format;

  /** The start of the present event, or null once there is no bookmark to look for. */
  private byte @Nullable [] start;

  private int startLength;
  private int lengthBytesRead;
  private long remaining;
  private boolean marked;

  EventScanner(Format format, boolean expectsMark) {
    this.format = format;
    this.start = expectsMark ? new byte[format.bookmark.length()] : null;
  }

  /** Returns how many of the readable bytes lie before the last event boundary among them. */
  int scan(ByteBuf data) {
    int from = data.readerIndex();
    int to = data.writerIndex();
    int boundary = format == Format.JSON ? scanLines(data, from, to) : scanFrames(data, from, to);
    return boundary - from;
  }

  boolean isJson() {
    return format == Format.JSON;
  }

  /** True once, after the scan that passed the end of the initial events. */
  boolean passedMark() {
    boolean passed = marked;
    marked = false;
    return passed;
  }

  private int scanLines(ByteBuf data, int from, int to) {
    int boundary = from;
    while (start != null && boundary < to) {
      int newline = data.indexOf(boundary, to, (byte) '\n');
      note(data, boundary, newline < 0 ? to : newline);
      if (newline < 0) {
        return boundary;
      }
      eventEnded();
      boundary = newline + 1;
    }
    return boundary < to
        ? Math.max(boundary, data.indexOf(to, boundary, (byte) '\n') + 1)
        : boundary;
  }

  private int scanFrames(ByteBuf data, int from, int to) {
    int boundary = from;
    for (int at = from; at < to; ) {
      if (lengthBytesRead < LENGTH_BYTES) {
        remaining = remaining << 8 | data.getUnsignedByte(at++);
        lengthBytesRead++;
      } else {
        int count = (int) Math.min(remaining, to - at);
        note(data, at, at + count);
        at += count;
        remaining -= count;
      }
      if (lengthBytesRead == LENGTH_BYTES && remaining == 0) {
        lengthBytesRead = 0;
        eventEnded();
        boundary = at;
      }
    }
    return boundary;
  }

  /** Keeps an event's first bytes, and more only if those show it to be a bookmark. */
  private void note(ByteBuf data, int from, int to) {
    while (start != null && from < to && startLength < start.length) {
      int count = Math.min(to - from, start.length - startLength);
      data.getBytes(from, start, startLength, count);
      from += count;
      startLength += count;
      if (startLength == format.bookmark.length() && text().equals(format.bookmark)) {
        start = Arrays.copyOf(start, LARGEST_BOOKMARK);
      }
    }
  }

  /** The server sends no other bookmark before the marked one, so the first ends the search. */
  private void eventEnded() {
    if (start != null && start.length == LARGEST_BOOKMARK) {
      marked = text().contains(format.mark);
      start = null;
    }
    startLength = 0;
  }

  private String text() {
    return start == null ? "" : new String(start, 0, startLength, ISO_8859_1);
  }
}
