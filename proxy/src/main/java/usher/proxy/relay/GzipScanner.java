package usher.proxy.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.concurrent.FastThreadLocal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.zip.DataFormatException;
import java.util.zip.GZIPOutputStream;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/**
 * Reads a gzipped watch, which the server sends as one gzip member for each flush. A boundary is
 * the end of a member that ends with an event. The bytes themselves are not changed.
 */
final class GzipScanner implements Boundaries {
  private static final int HEADER_BYTES = 10;
  private static final int TRAILER_BYTES = 8;

  /** The magic number, deflate, and no optional fields. */
  private static final byte[] PLAIN_HEADER = {0x1f, (byte) 0x8b, 8, 0};

  private static final FastThreadLocal<ByteBuf> SCRATCH =
      new FastThreadLocal<>() {
        @Override
        protected ByteBuf initialValue() {
          return Unpooled.wrappedBuffer(new byte[32 * 1024]);
        }
      };

  private enum Part {
    HEADER,
    BODY,
    TRAILER,
    UNREADABLE
  }

  private final EventScanner events;
  private Part part = Part.HEADER;
  private int partBytes;
  private long inflatedBytes;
  private long inflatedAtBoundary;

  /** Only within a member's body, so that an idle watch holds none. */
  private @Nullable Inflater inflater;

  GzipScanner(EventScanner events) {
    this.events = events;
  }

  static byte[] member(byte[] bytes) {
    ByteArrayOutputStream member = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(member)) {
      gzip.write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return member.toByteArray();
  }

  @Override
  public int next(ByteBuf data, int from, int to) {
    for (int at = from; at < to && part != Part.UNREADABLE; ) {
      if (part == Part.BODY) {
        at = inflate(data, at, to);
      } else if (part == Part.HEADER) {
        readHeader(data.getByte(at++));
      } else {
        at++;
        if (++partBytes == TRAILER_BYTES) {
          enter(Part.HEADER);
          if (!events.isMidEvent()) {
            inflatedAtBoundary = inflatedBytes;
            return at;
          }
        }
      }
    }
    return -1;
  }

  /** What the events so far come to, which is what they cost the server. */
  long inflatedBytes() {
    return inflatedBytes;
  }

  /** Whether the bytes since the last boundary may be all that a client is waiting for. */
  boolean hasEventsSinceBoundary() {
    return part == Part.UNREADABLE || (inflatedBytes > inflatedAtBoundary && !events.isMidEvent());
  }

  @Override
  public void close() {
    enter(Part.UNREADABLE);
  }

  private void readHeader(byte next) {
    if (partBytes < PLAIN_HEADER.length && next != PLAIN_HEADER[partBytes]) {
      enter(Part.UNREADABLE);
    } else if (++partBytes == HEADER_BYTES) {
      enter(Part.BODY);
    }
  }

  private int inflate(ByteBuf data, int from, int to) {
    Inflater body = Objects.requireNonNull(inflater);
    ByteBuf plain = SCRATCH.get();
    body.setInput(data.nioBuffer(from, to - from));
    try {
      for (int count; (count = body.inflate(plain.array())) > 0; ) {
        inflatedBytes += count;
        for (int at = 0; at >= 0 && at < count; ) {
          at = events.next(plain, at, count);
        }
      }
    } catch (DataFormatException e) {
      enter(Part.UNREADABLE);
      return to;
    }
    if (!body.finished()) {
      return to;
    }
    int end = to - body.getRemaining();
    enter(Part.TRAILER);
    return end;
  }

  private void enter(Part next) {
    if (inflater != null) {
      inflater.end();
    }
    inflater = next == Part.BODY ? new Inflater(true) : null;
    part = next;
    partBytes = 0;
  }
}
