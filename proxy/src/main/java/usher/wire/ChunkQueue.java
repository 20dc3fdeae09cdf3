package usher.wire;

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

  private final ArrayDeque<ByteBuf> chunks = new ArrayDeque<>(2);
  private int bytes;

  public void append(ByteBuf source, int index, int length) {
    int end = index + length;
    while (index < end) {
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
    chunks.forEach(reader);
  }

  public void clear() {
    for (ByteBuf chunk = poll(); chunk != null; chunk = poll()) {
      chunk.release();
    }
  }

  @Nullable ByteBuf poll() {
    ByteBuf chunk = chunks.poll();
    if (chunk != null) {
      bytes -= chunk.readableBytes();
    }
    return chunk;
  }
}
