package usher.ops.accesslog;

import java.io.IOException;

/** Where whole lines go. Used by one thread, which may wait for it. */
interface Sink {
  void write(byte[] lines) throws IOException;

  default void close() throws IOException {}
}
