package usher.wire;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import java.util.ArrayDeque;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Flushes one connection once per turn of its event loop, after every ready socket has been read.
 * Responses that came together so share TLS records and a system call, and a lone one leaves at
 * once.
 */
final class Flusher implements Runnable {
  private static final int LINGER_SECONDS = 5;

  private final Channel channel;
  private final ArrayDeque<Stream> streams = new ArrayDeque<>(2);
  private boolean scheduled;
  private boolean closing;

  Flusher(Channel channel) {
    this.channel = channel;
  }

  void add(Stream stream) {
    streams.add(stream);
    flushSoon();
  }

  void flushSoon() {
    if (!scheduled) {
      scheduled = true;
      channel.eventLoop().execute(this);
    }
  }

  @Override
  public void run() {
    scheduled = false;
    Stream[] batch = streams.toArray(new Stream[0]);
    streams.clear();
    for (Stream stream : batch) {
      stream.beforeFlush();
    }
    channel.flush();
    for (Stream stream : batch) {
      stream.afterFlush();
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
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> Sockets.endOutput(channel));
      schedule(channel::close, LINGER_SECONDS, TimeUnit.SECONDS);
    }
  }
}
