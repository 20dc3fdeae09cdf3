package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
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

  private static final int HANG_UP_SECONDS = 60;

  private final Outbox outbox;
  private final boolean server;
  private final ChunkQueue unsent = new ChunkQueue();

  private @Nullable StreamListener listener;
  private @Nullable Http2Headers trailers;
  private int window = INITIAL_WINDOW;
  private int unreleased;

  /**
   * The last of the outbox's batches that has anything of this stream's; 0 once it is delivered.
   */
  private long batch;

  private int bytesInFlight;
  private int deliveries;
  private boolean awaitingFlush;
  private boolean awaitingDelivery;
  private boolean endWanted;
  private boolean cutOffWanted;
  private boolean endSent;
  private boolean inputEnded;
  private boolean tunnel;
  private boolean closed;

  Stream(Outbox outbox, boolean server) {
    this.outbox = outbox;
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
    if (end) {
      joinBatch(0);
    }
    sendHeaders(headers, end);
  }

  /** Copies the readable bytes, and leaves the buffer as it was. */
  public final void writeData(ByteBuf data) {
    writeData(data, data.readerIndex(), data.readableBytes());
  }

  public final void writeData(ByteBuf data, int index, int length) {
    if (closed || endWanted || length == 0) {
      return;
    }
    int sent = unsent.bytes() > 0 || outbox.hasStarved() ? 0 : send(data, index, length);
    if (sent < length) {
      unsent.append(data, index + sent, length - sent);
      sendLater();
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
      endIfAllSent();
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
      endIfAllSent();
      flushSoon();
      if (!server) {
        // Nobody is left to watch over this side.
        outbox.schedule(this::breakOff, HANG_UP_SECONDS, TimeUnit.SECONDS);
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

  /** The part of the backlog that a reset would free. */
  public final int droppableBytes() {
    return unsent.bytes();
  }

  /** Whether something is waiting because the peer is not reading. */
  public final boolean isBlocked() {
    if (unsent.bytes() > 0) {
      return outbox.isStalled() || outbox.window <= 0 || sendWindow() == 0;
    }
    return !closed && batch != 0 && outbox.isStalled() && !outbox.isDelivered(batch);
  }

  /** A number that changes whenever the peer takes something. */
  public final int progress() {
    return deliveries;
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

  /** The body bytes that the peer allows on this stream. */
  abstract int sendWindow();

  abstract void sendHeaders(Http2Headers headers, boolean end);

  abstract void sendData(ByteBuf data, int index, int length);

  abstract void sendEnd(@Nullable Http2Headers trailers);

  /** The socket has taken all of a tunnel's output. */
  void endTunnelOutput() {}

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

  /** Whether what arrives now goes to a listener. */
  final boolean takesInput() {
    return listener != null && !inputEnded;
  }

  final boolean isClosed() {
    return closed;
  }

  final void close(StreamEnd ending) {
    if (markClosed()) {
      tell(ending);
    }
  }

  /** Asks for turns, if there is something that the stream's own window lets out. */
  final void sendLater() {
    if (unsent.bytes() > 0 && sendWindow() > 0) {
      outbox.giveTurns(this);
    }
  }

  final void takeTurn(int most) {
    ByteBuf chunk = unsent.peek();
    if (chunk != null) {
      unsent.skip(send(chunk, chunk.readerIndex(), Math.min(most, chunk.readableBytes())));
      endIfAllSent();
      sendLater();
    }
  }

  final void delivered() {
    awaitingDelivery = false;
    flushSoon();
  }

  final void afterFlush() {
    awaitingFlush = false;
    if (closed) {
      return;
    }
    noteDelivery();
    if (batch != 0) {
      if (!awaitingDelivery && outbox.isStalled()) {
        awaitingDelivery = true;
        outbox.tellOfDelivery(this);
      } else if (!awaitingDelivery) {
        flushSoon();
      }
    } else if (cutOffWanted && unsent.bytes() == 0) {
      breakOff();
    } else {
      if (tunnel && endSent) {
        endTunnelOutput();
      }
      completeIfDone();
    }
    if (listener != null) {
      listener.onFlushed();
    }
  }

  /** Returns how many of the bytes there was room for. */
  private int send(ByteBuf data, int index, int length) {
    int count = Math.min(length, Math.min(sendWindow(), outbox.room()));
    if (count > 0) {
      joinBatch(count);
      sendData(data, index, count);
    }
    return count;
  }

  private void endIfAllSent() {
    if (endWanted && !endSent && unsent.bytes() == 0) {
      endSent = true;
      joinBatch(0);
      sendEnd(trailers);
    }
  }

  private void joinBatch(int bytes) {
    noteDelivery();
    batch = outbox.batch();
    bytesInFlight += bytes;
    flushSoon();
  }

  private void noteDelivery() {
    if (batch != 0 && outbox.isDelivered(batch)) {
      batch = 0;
      bytesInFlight = 0;
      deliveries++;
    }
  }

  private void completeIfDone() {
    boolean outputEnded = endSent && batch == 0;
    if (tunnel ? inputEnded && outputEnded : server ? outputEnded : inputEnded) {
      complete();
    }
  }

  private void complete() {
    if (markClosed()) {
      tell(StreamEnd.COMPLETE);
      finish(server ? inputEnded : endSent);
    }
  }

  private void breakOff() {
    if (markClosed()) {
      abort();
      tell(StreamEnd.LOST);
    }
  }

  private boolean markClosed() {
    boolean wasOpen = !closed;
    closed = true;
    unsent.clear();
    outbox.forget(this);
    bytesInFlight = 0;
    return wasOpen;
  }

  private void tell(StreamEnd ending) {
    StreamListener last = listener;
    listener = null;
    if (last != null) {
      last.onClosed(ending);
    }
  }

  private void flushSoon() {
    if (!awaitingFlush) {
      awaitingFlush = true;
      outbox.tellOfFlush(this);
    }
  }
}
