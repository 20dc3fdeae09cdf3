package usher.lab.load;

import io.netty.buffer.ByteBuf;

/**
 * Counts the events of a JSON watch. Each is a line, and its type's first letter tells its kind.
 */
public class EventReader implements BodyReader {
  private static final int TYPE_COLUMN = "{\"type\":\"".length();

  private final long wanted;
  private long events;
  private int column;
  private byte type;

  /** Reads until {@code wanted} objects have been added, changed or deleted. */
  public EventReader(long wanted) {
    this.wanted = wanted;
  }

  final long events() {
    return events;
  }

  @Override
  public final Appetite read(ByteBuf bytes) {
    int end = bytes.writerIndex();
    for (int from = bytes.readerIndex(); from < end; ) {
      int newline = bytes.indexOf(from, end, (byte) '\n');
      int length = (newline < 0 ? end : newline) - from;
      if (column <= TYPE_COLUMN && TYPE_COLUMN < column + length) {
        type = bytes.getByte(from + TYPE_COLUMN - column);
      }
      if (newline < 0) {
        column += length;
        break;
      }
      if (type == 'E') {
        return Appetite.ERROR_EVENT;
      }
      if ((type == 'A' || type == 'M' || type == 'D') && ++events == wanted) {
        return Appetite.ENOUGH;
      }
      type = 0;
      column = 0;
      from = newline + 1;
    }
    return Appetite.MORE;
  }

  @Override
  public final boolean mayEnd() {
    return false;
  }
}
