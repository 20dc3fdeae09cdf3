package usher.lab.load;

import io.netty.buffer.ByteBuf;

/** Decides what becomes of the body of a successful response. */
@FunctionalInterface
public interface BodyReader {
  BodyReader EVERYTHING = bytes -> Appetite.MORE;
  BodyReader NOTHING = bytes -> Appetite.STALLED;

  /** What the reader wants next. */
  enum Appetite {
    MORE,
    /** The bytes stay unread, so the stream's window fills. */
    STALLED,
    /** Drop the stream, and count it as served. */
    ENOUGH,
    /** Drop the stream, and count it as failed. */
    ERROR_EVENT
  }

  /** The buffer is only lent. */
  Appetite read(ByteBuf bytes);

  default void opened() {}

  /** Whether a clean end of the body, at this point, is a success. */
  default boolean mayEnd() {
    return true;
  }
}
