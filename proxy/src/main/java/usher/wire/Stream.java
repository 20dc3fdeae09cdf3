package usher.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response on one connection, or the tunnel that they turn into.
 *
 * <p>Back-pressure is by credit. The peer may send one window of bytes, and more only as {@link
 * #releaseWindow} frees them. A relay frees what has left the other stream's {@link #backlog}, so
 * it never holds more than a window. Writes need no flush, and do nothing once the stream is
 * closed.
 */
public abstract class Stream {
  /** HTTP/2's initial window, which HTTP/1.1 imitates. */
  public static final int INITIAL_WINDOW = 65_535;

  private static final int BATCH_BYTES = 256 * 1024;
  private static final int HANG_UP_SECONDS = 60;

  private final Flusher flusher;
  private final boolean server;
  private final ChunkQueue unsent = new ChunkQueue();
  private final ChannelFutureListener onWritten = this::written;
  private @Nullable StreamListener listener;
  private @Nullable Http2Headers trailers;

  private int window = INITIAL_WINDOW;
  private int unreleased;
  private int writesInFlight;
  private int bytesInFlight;
  private int writesDone;

  private boolean awaitingFlush;
  private boolean endWanted;
  private boolean cutOffWanted;
  private boolean writeFailed;
  private boolean endSent;
  private boolean inputEnded;
  private boolean tunnel;
  private boolean closed;

  Stream(Flusher flusher, boolean server) {
    this.flusher = flusher;
    this.server = server;
  }

  public final void listen(@Nullable StreamListener newListener) {
    listener = newListener;
  }

  public final void writeHeaders(Http2Headers headers, boolean end) {
    if (closed || endWanted) {
      return;
    }
    endWanted = end;
    endSent = end;
    flushSoon();
    ChannelFuture write = sendHeaders(headers, end);
    if (end) {
      track(write);
    }
  }

  /** Copies the readable bytes, and leaves the buffer as it was. */
  public final void writeData(ByteBuf data) {
    writeData(data, data.readerIndex(), data.readableBytes());
  }

  public final void writeData(ByteBuf data, int index, int length) {
    if (!closed && !endWanted && length > 0) {
      unsent.append(data, index, length);
      flushSoon();
    }
  }

  /** Sets what {@link #end} will send after the body. */
  public final void trailers(Http2Headers newTrailers) {
    trailers = newTrailers;
  }

  /** Ends the body after what was written. On a tunnel this is a half-close. */
  public final void end() {
    if (!closed && !endWanted) {
      endWanted = true;
      flushSoon();
    }
  }

  /** Delivers what was written and then breaks the stream, so that it cannot look complete. */
  public final void cutOff() {
    if (!closed && !endWanted) {
      cutOffWanted = true;
      flushSoon();
    }
  }

  /** Closes a tunnel in both directions, once what was written has been delivered. */
  public final void hangUp() {
    if (!closed) {
      inputEnded = true;
      endWanted = true;
      releaseWindow(0);
      flushSoon();
      if (!server) {
        // Nobody is left to watch over this side.
        flusher.schedule(this::breakOff, HANG_UP_SECONDS, TimeUnit.SECONDS);
      }
    }
  }

  /** Gives the stream up at once, and drops what is unsent. */
  public final void reset() {
    listener = null;
    if (inputEnded && !server && !tunnel) {
      complete();
    } else {
      breakOff();
    }
  }

  /** Bytes written here that the socket has not taken yet. */
  public final int backlog() {
    return unsent.bytes() + bytesInFlight;
  }

  /** Whether the last flush left something behind, because the peer is not reading. */
  public final boolean isBlocked() {
    return writesInFlight > 0;
  }

  /** A number that changes whenever the peer takes something. */
  public final int progress() {
    return writesDone;
  }

  public final int window() {
    return window;
  }

  public final void widenWindow(int bytes) {
    if (!closed && !inputEnded) {
      window += bytes;
      windowWidened(bytes);
    }
  }

  /** Lets the peer send more, counting only {@code stillHeld} bytes against its window. */
  public final void releaseWindow(int stillHeld) {
    int bytes = unreleased - stillHeld;
    if (bytes > 0 && !closed) {
      unreleased = stillHeld;
      windowReleased(bytes);
    }
  }

  abstract ChannelFuture sendHeaders(Http2Headers headers, boolean end);

  abstract ChannelFuture sendData(ByteBuf data, boolean end);

  abstract ChannelFuture sendEnd(@Nullable Http2Headers trailers);

  abstract void windowWidened(int bytes);

  abstract void windowReleased(int bytes);

  /** The response is over, though the request may not be. */
  abstract void finish(boolean requestEnded);

  abstract void abort();

  final void receiveHeaders(Http2Headers headers, boolean end) {
    if (listener != null && !inputEnded) {
      inputEnded = end;
      listener.onHeaders(headers, end);
      completeIfDone();
    }
  }

  final void receiveData(ByteBuf data, boolean end) {
    unreleased += data.readableBytes();
    if (listener != null && !inputEnded) {
      inputEnded = end;
      listener.onData(data, end);
      completeIfDone();
    } else {
      releaseWindow(0);
    }
  }

  final void receiveTrailers(Http2Headers received) {
    if (listener != null && !inputEnded) {
      listener.onTrailers(received);
    }
    receiveData(Unpooled.EMPTY_BUFFER, true);
  }

  final void receiveMalformed(int status, String problem) {
    if (listener != null && !inputEnded) {
      inputEnded = true;
      listener.onMalformed(status, problem);
    }
  }

  final void becomeTunnel() {
    tunnel = true;
    inputEnded = false;
    endWanted = false;
    endSent = false;
  }

  final boolean isWindowFull() {
    return !closed && unreleased >= window;
  }

  final boolean isClosed() {
    return closed;
  }

  final void close(Ending ending) {
    if (markClosed()) {
      tell(ending);
    }
  }

  /** Passes a batch on only when the last has gone, so that a stalled peer's bytes stay packed. */
  final void beforeFlush() {
    if (closed || writesInFlight > 0) {
      return;
    }
    bytesInFlight = 0;
    ByteBuf chunk;
    while (bytesInFlight < BATCH_BYTES && (chunk = unsent.poll()) != null) {
      bytesInFlight += chunk.readableBytes();
      endSent = endWanted && unsent.bytes() == 0 && trailers == null;
      track(sendData(chunk, endSent));
    }
    if (!closed && endWanted && !endSent && unsent.bytes() == 0) {
      endSent = true;
      track(sendEnd(trailers));
    }
  }

  final void afterFlush() {
    awaitingFlush = false;
    if (writeFailed) {
      breakOff();
    } else if (!closed && writesInFlight == 0) {
      bytesInFlight = 0;
      if (unsent.bytes() > 0 || (endWanted && !endSent)) {
        flushSoon();
      } else if (cutOffWanted) {
        breakOff();
      } else {
        completeIfDone();
      }
    }
    if (listener != null) {
      listener.onFlushed();
    }
  }

  private void completeIfDone() {
    boolean outputEnded = endSent && writesInFlight == 0;
    if (tunnel ? inputEnded && outputEnded : server ? outputEnded : inputEnded) {
      complete();
    }
  }

  private void complete() {
    if (markClosed()) {
      tell(Ending.COMPLETE);
      finish(server ? inputEnded : endSent);
    }
  }

  private void breakOff() {
    if (markClosed()) {
      abort();
      tell(Ending.LOST);
    }
  }

  private boolean markClosed() {
    boolean wasOpen = !closed;
    closed = true;
    unsent.clear();
    bytesInFlight = 0;
    return wasOpen;
  }

  private void tell(Ending ending) {
    StreamListener last = listener;
    listener = null;
    if (last != null) {
      last.onClosed(ending);
    }
  }

  private void track(ChannelFuture write) {
    writesInFlight++;
    write.addListener(onWritten);
  }

  /** Netty calls this from deep inside its writes, so it only counts. The flusher acts on it. */
  private void written(ChannelFuture write) {
    writesInFlight--;
    writesDone++;
    writeFailed |= !write.isSuccess();
    if (writesInFlight == 0 && !closed) {
      flushSoon();
    }
  }

  private void flushSoon() {
    if (!awaitingFlush) {
      awaitingFlush = true;
      flusher.add(this);
    }
  }
}
