package usher.proxy.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes waiting to be sent, packed into buffers of up to one TLS record.
 *
 * <p>Bytes are copied in. A slice would pin the whole buffer that it was read into, so that a
 * trickle of small frames could hold far more memory than any window allows.
 */
public final class ChunkQueue {
  private static final int CHUNK_BYTES = 16 * 1024;

  /** Most queues stay empty, and an idle watch has three. */
  private @Nullable ArrayDeque<ByteBuf> chunks;

  private int bytes;

  public void append(ByteBuf source, int index, int length) {
    int end = index + length;
    while (index < end) {
      if (chunks == null) {
        chunks = new ArrayDeque<>(2);
      }
      ByteBuf tail = chunks.peekLast();
      if (tail == null || !tail.isWritable()) {
        // Sizes double with the backlog: a lone event wastes nothing, and a bulk body packs well.
        int size = Math.min(CHUNK_BYTES, Math.max(end - index, bytes));
        tail = ByteBufAllocator.DEFAULT.directBuffer(size, size);
        chunks.add(tail);
      }
      int count = Math.min(end - index, tail.writableBytes());
      tail.writeBytes(source, index, count);
      index += count;
      bytes += count;
    }
  }

  public int bytes() {
    return bytes;
  }

  /** Lends each buffer in order. */
  public void forEach(Consumer<ByteBuf> reader) {
    if (chunks != null) {
      chunks.forEach(reader);
    }
  }

  public void clear() {
    if (chunks != null) {
      chunks.forEach(ByteBuf::release);
      chunks = null;
      bytes = 0;
    }
  }

  @Nullable ByteBuf peek() {
    return chunks == null ? null : chunks.peek();
  }

  /** Drops bytes from the first buffer. */
  void skip(int count) {
    bytes -= count;
    if (chunks != null && !chunks.element().skipBytes(count).isReadable()) {
      chunks.remove().release();
    }
  }
}
