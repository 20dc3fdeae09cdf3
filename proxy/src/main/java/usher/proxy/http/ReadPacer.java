package usher.proxy.http;

import io.netty.channel.EventLoop;
import java.util.concurrent.TimeUnit;

/**
 * Lets a long body gather in the socket between reads. The server writes a list 4 KB at a time, and
 * reading each piece as it comes would wake usher, and then the client, a thousand times for one
 * list. Owned by its connection's event loop.
 */
final class ReadPacer {
  /** A short body, and the start of a long one, are never held up. */
  static final int LONG_BODY_BYTES = 128 * 1024;

  /** A read that brings this much is worth its cost, so a fast sender is never slowed. */
  static final int FULL_READ_BYTES = 32 * 1024;

  static final long REST_MILLIS = 2;

  private final EventLoop loop;
  private final Runnable onChange;
  private long bodyBytes;
  private long readBytes;
  private boolean resting;

  /** {@code onChange} runs when a rest begins and when it ends. */
  ReadPacer(EventLoop loop, Runnable onChange) {
    this.loop = loop;
    this.onChange = onChange;
  }

  boolean isResting() {
    return resting;
  }

  void bodyRead(int bytes, boolean end) {
    bodyBytes = end ? 0 : bodyBytes + bytes;
    readBytes += bytes;
  }

  /** The socket has no more for now. */
  void readComplete() {
    boolean trickling = bodyBytes > LONG_BODY_BYTES && readBytes < FULL_READ_BYTES;
    readBytes = 0;
    if (trickling && !resting) {
      setResting(true);
      loop.schedule(() -> setResting(false), REST_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private void setResting(boolean isResting) {
    resting = isResting;
    onChange.run();
  }
}
