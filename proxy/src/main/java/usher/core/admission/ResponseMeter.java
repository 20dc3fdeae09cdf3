package usher.core.admission;

import usher.core.cost.Observation;

/**
 * Measures one response. The exchange's thread writes, without the lock, since that happens for
 * every chunk; timers read.
 */
final class ResponseMeter {
  private volatile long startedAt;
  private volatile long headersAt;
  private volatile long lastBytesAt;
  private volatile long bytes;
  private volatile String server = "";
  private volatile int status;
  private volatile boolean statusBody;
  private volatile boolean paused;
  private volatile long pausedAt;
  private volatile long pausedNanos;

  void start(long now) {
    startedAt = now;
  }

  void responded(String from, int newStatus, boolean isStatusBody, long now) {
    server = from;
    headersAt = now;
    lastBytesAt = now;
    statusBody = isStatusBody;
    status = newStatus;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
  void received(int count, long now) {
    bytes += count;
    lastBytesAt = now;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
  void setPaused(boolean isPaused, long now) {
    if (isPaused && !paused) {
      pausedAt = now;
    } else if (paused && !isPaused) {
      pausedNanos += now - pausedAt;
    }
    paused = isPaused;
  }

  String server() {
    return server;
  }

  long startedAt() {
    return startedAt;
  }

  long headersAt() {
    return headersAt;
  }

  long lastBytesAt() {
    return lastBytesAt;
  }

  long bytes() {
    return bytes;
  }

  boolean isPaused() {
    return paused;
  }

  /** All the time that the response has waited for its reader. */
  long pausedNanos(long now) {
    return pausedNanos + (paused ? now - pausedAt : 0);
  }

  /** What was seen up to {@code end}. The size is the larger of the wire's and the one given. */
  Observation observe(long end, boolean whole, long uncompressedBytes) {
    int seenStatus = status;
    long nanos = end - startedAt;
    return new Observation(
        seenStatus,
        statusBody,
        Math.max(bytes, uncompressedBytes),
        seenStatus == 0 ? nanos : headersAt - startedAt,
        nanos,
        whole,
        pausedNanos(end) > nanos / 4);
  }
}
