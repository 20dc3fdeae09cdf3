package usher.proxy.relay;

import io.netty.buffer.ByteBuf;

/** Finds the places in a watch's bytes at which it can end and still be read. */
interface Boundaries {
  /**
   * Returns the index after a boundary in the range, or -1 once the range has been read to its end.
   */
  int next(ByteBuf data, int from, int to);

  default void close() {}
}
