package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.util.concurrent.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * All that one connection has to send. Streams write into one buffer, which goes out as a batch
 * once per turn of the event loop, after every ready socket has been read. Responses that came
 * together so share an allocation, TLS records and a system call, and a lone one leaves at once.
 *
 * <p>Invariant: at most one batch is with the socket. Until that has taken it, the next gets only
 * heads and control frames, and bodies wait in their streams, which can still drop them.
 */
final class Outbox implements Runnable {
  private static final int BATCH_BYTES = 256 * 1024;
  private static final int TURN_BYTES = 16 * 1024;
  private static final int MIN_BUFFER = 1024;
  private static final int MAX_BUFFER = 128 * 1024;
  private static final int LINGER_SECONDS = 5;

  private final Channel channel;
  private final Runnable onDelivered;
  private final List<ByteBuf> full = new ArrayList<>(0);

  /** Streams to tell of the next flush, of the present batch's delivery, and of room. */
  private final ArrayDeque<Stream> touched = new ArrayDeque<>(2);

  private final List<Stream> undelivered = new ArrayList<>(0);
  private final Set<Stream> starved = new LinkedHashSet<>();

  private @Nullable ByteBuf buffer;
  private int fullBytes;
  private int lastBatchBytes;

  /** Cut when the socket fills, so that a slow reader holds little and is seen to make progress. */
  private int batchLimit = BATCH_BYTES;

  private long batch = 1;
  private boolean stalled;
  private boolean scheduled;
  private boolean closing;
  private boolean ended;

  /** The body bytes that the peer allows on the whole connection. Only HTTP/2 sets a limit. */
  long window = Long.MAX_VALUE;

  /** {@code onDelivered} runs when a batch that the socket did not take at once has gone. */
  Outbox(Channel channel, Runnable onDelivered) {
    this.channel = channel;
    this.onDelivered = onDelivered;
    channel.closeFuture().addListener(closed -> flushSoon());
  }

  /** The buffer to write the next bytes to. It grows if they turn out to be more. */
  ByteBuf reserve(int bytes) {
    ByteBuf last = buffer;
    if (last != null && last.writableBytes() >= bytes) {
      return last;
    }
    int expected = Math.max(MIN_BUFFER, Math.max(lastBatchBytes, 2 * bytes()));
    int size = stalled ? TURN_BYTES : Math.min(MAX_BUFFER, expected);
    // This may fail, and so comes before any change.
    ByteBuf next = channel.alloc().directBuffer(Math.max(bytes, size));
    if (last != null) {
      full.add(last);
      fullBytes += last.readableBytes();
    }
    buffer = next;
    flushSoon();
    return next;
  }

  /** The size of the batch that is being filled. */
  int bytes() {
    return fullBytes + (buffer == null ? 0 : buffer.readableBytes());
  }

  /** What waits for a full socket, whether or not its streams are still open. */
  int stalledBytes() {
    return stalled ? lastBatchBytes + bytes() : 0;
  }

  /** The number of the batch that is being filled. */
  long batch() {
    return batch;
  }

  boolean isDelivered(long number) {
    return number < (stalled ? batch - 1 : batch);
  }

  /** Whether the socket has left part of the last batch. */
  boolean isStalled() {
    return stalled;
  }

  /** The body bytes that may be written now. */
  int room() {
    return stalled ? 0 : (int) Math.max(0, Math.min(window, batchLimit - bytes()));
  }

  boolean hasStarved() {
    return !starved.isEmpty();
  }

  void giveTurns(Stream stream) {
    starved.add(stream);
    flushSoon();
  }

  void forget(Stream stream) {
    if (hasStarved()) {
      starved.remove(stream);
    }
  }

  void tellOfFlush(Stream stream) {
    touched.add(stream);
    flushSoon();
  }

  void tellOfDelivery(Stream stream) {
    undelivered.add(stream);
  }

  void flushSoon() {
    if (!scheduled && !channel.eventLoop().isShutdown()) {
      scheduled = true;
      channel.eventLoop().execute(this);
    }
  }

  @Override
  public void run() {
    try {
      takeTurns();
      flush();
    } catch (RuntimeException | OutOfMemoryError e) {
      // A frame may be half written, so nothing more can be sent.
      ended = true;
      discard();
      Sockets.closeAbruptly(channel);
      throw e;
    } finally {
      scheduled = false;
    }
    if (hasStarved() && room() > 0) {
      flushSoon();
    }
    for (int count = touched.size(); count > 0; count--) {
      touched.remove().afterFlush();
    }
  }

  /** Runs a task later, unless the connection has closed by then. */
  void schedule(Runnable task, long delay, TimeUnit unit) {
    Future<?> timer = channel.eventLoop().schedule(task, delay, unit);
    channel.closeFuture().addListener(closed -> timer.cancel(false));
  }

  /**
   * Says goodbye and lets the peer close first. Closing a socket that still receives resets it,
   * which can destroy a response that the peer has yet to read.
   */
  void closeGently() {
    if (!closing) {
      closing = true;
      flushSoon();
      schedule(channel::close, LINGER_SECONDS, TimeUnit.SECONDS);
    }
  }

  /** Sends what the socket takes now, and closes. */
  void closeNow() {
    flush();
    ended = true;
    channel.close();
  }

  private void takeTurns() {
    while (hasStarved() && room() > 0) {
      Iterator<Stream> first = starved.iterator();
      Stream stream = first.next();
      first.remove();
      stream.takeTurn(TURN_BYTES);
    }
  }

  private void flush() {
    ByteBuf last = buffer;
    if (ended || !channel.isOpen()) {
      discard();
      return;
    }
    if (stalled) {
      return;
    }
    lastBatchBytes = bytes();
    batch++;
    if (last != null) {
      for (ByteBuf each : full) {
        channel.write(each, channel.voidPromise());
      }
      full.clear();
      fullBytes = 0;
      buffer = null;
      stalled = true;
      ChannelFuture write = channel.writeAndFlush(last);
      if (write.isSuccess()) {
        stalled = false;
        batchLimit = Math.min(BATCH_BYTES, 2 * batchLimit);
      } else {
        batchLimit = 2 * TURN_BYTES;
        // Netty calls listeners from deep inside its writes.
        write.addListener(done -> channel.eventLoop().execute(() -> delivered(write)));
      }
    }
    if (closing && !stalled) {
      ended = true;
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> Sockets.endOutput(channel));
    }
  }

  private void delivered(ChannelFuture write) {
    if (!write.isSuccess()) {
      Sockets.closeAbruptly(channel);
      return;
    }
    stalled = false;
    undelivered.forEach(Stream::delivered);
    undelivered.clear();
    flushSoon();
    onDelivered.run();
  }

  private void discard() {
    full.forEach(ByteBuf::release);
    full.clear();
    fullBytes = 0;
    if (buffer != null) {
      buffer.release();
      buffer = null;
    }
    // Nothing more will be delivered. The streams end when the connection says that it is gone.
    stalled = true;
  }
}
