package usher.proxy.http;

import static io.netty.handler.codec.http2.Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE;
import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Settings;
import java.util.Map;
import java.util.Objects;

/**
 * Writes HTTP/2 frames straight into an outbox. Netty's writer takes buffers and a promise for each
 * frame. No frame is larger than every peer must accept.
 */
final class FrameWriter {
  private static final int USUAL_HEAD_BYTES = 256;
  private static final int BYTES_PER_FIELD = 32;
  private static final int FLAGS_OFFSET = 4;
  private static final int TABLE_BUCKETS = 64;

  /** Huffman coding would cost both ends time, to save bytes on a network that has them. */
  private static final int NEVER_HUFFMAN = Integer.MAX_VALUE;

  private final Outbox outbox;
  private final DefaultHttp2HeadersEncoder hpack =
      new DefaultHttp2HeadersEncoder(
          Http2HeadersEncoder.NEVER_SENSITIVE, true, TABLE_BUCKETS, NEVER_HUFFMAN);

  private long mostHeaderBytes = Long.MAX_VALUE;
  private int lastDataId;
  private int lastDataSize;
  private long lastDataBatch;

  FrameWriter(Outbox outbox) {
    this.outbox = outbox;
  }

  /** The table only ever shrinks, since it is this side's memory too. */
  void follow(Http2Settings peer) throws Http2Exception {
    Long tableSize = peer.headerTableSize();
    if (tableSize != null && tableSize < hpack.maxHeaderTableSize()) {
      hpack.maxHeaderTableSize(tableSize);
    }
    mostHeaderBytes = Objects.requireNonNullElse(peer.maxHeaderListSize(), mostHeaderBytes);
  }

  /** Returns false, with nothing written, if they are more than the peer takes. */
  boolean headers(int id, Http2Headers headers, boolean end) {
    if (mostHeaderBytes != Long.MAX_VALUE && listSize(headers) > mostHeaderBytes) {
      return false;
    }
    ByteBuf out = outbox.reserve(USUAL_HEAD_BYTES);
    int start = out.writerIndex();
    int flags = end ? Http2Flags.END_STREAM : 0;
    begin(out, 0, Http2FrameTypes.HEADERS, flags | Http2Flags.END_HEADERS, id);
    try {
      hpack.encodeHeaders(id, headers, out);

    } catch (Http2Exception e) {
      throw new IllegalStateException("headers cannot be encoded", e);
    }
    int length = out.writerIndex() - start - FRAME_HEADER_LENGTH;
    out.setMedium(start, Math.min(length, DEFAULT_MAX_FRAME_SIZE));
    if (length > DEFAULT_MAX_FRAME_SIZE) {
      out.setByte(start + FLAGS_OFFSET, flags);
      continueFrom(out, start + FRAME_HEADER_LENGTH + DEFAULT_MAX_FRAME_SIZE, id);
    }
    return true;
  }

  void data(int id, ByteBuf source, int index, int length) {
    for (int from = 0; from < length; from += DEFAULT_MAX_FRAME_SIZE) {
      int size = Math.min(length - from, DEFAULT_MAX_FRAME_SIZE);
      frame(size, Http2FrameTypes.DATA, 0, id).writeBytes(source, index + from, size);
      lastDataId = id;
      lastDataSize = size;
      lastDataBatch = outbox.batch();
    }
  }

  /**
   * Marks the stream's last data as its end, if that is the last frame written and is still here.
   */
  void end(int id) {
    if (id == lastDataId && lastDataBatch == outbox.batch() && outbox.bytes() > 0) {
      ByteBuf out = outbox.reserve(0);
      out.setByte(
          out.writerIndex() - lastDataSize - FRAME_HEADER_LENGTH + FLAGS_OFFSET,
          Http2Flags.END_STREAM);
    } else {
      frame(0, Http2FrameTypes.DATA, Http2Flags.END_STREAM, id);
    }
  }

  void clientPreface() {
    ByteBuf preface = Http2CodecUtil.connectionPrefaceBuf();
    outbox.reserve(preface.readableBytes()).writeBytes(preface);
  }

  void settings(Http2Settings settings) {
    ByteBuf out =
        frame(
            settings.size() * Http2CodecUtil.SETTING_ENTRY_LENGTH, Http2FrameTypes.SETTINGS, 0, 0);
    settings.forEach((key, value) -> out.writeChar(key).writeInt(value.intValue()));
  }

  void settingsAck() {
    frame(0, Http2FrameTypes.SETTINGS, Http2Flags.ACK, 0);
  }

  void ping(boolean ack, long data) {
    frame(Long.BYTES, Http2FrameTypes.PING, ack ? Http2Flags.ACK : 0, 0).writeLong(data);
  }

  void windowUpdate(int id, int bytes) {
    frame(Integer.BYTES, Http2FrameTypes.WINDOW_UPDATE, 0, id).writeInt(bytes);
  }

  void reset(int id, Http2Error code) {
    frame(Integer.BYTES, Http2FrameTypes.RST_STREAM, 0, id).writeInt((int) code.code());
  }

  void goAway(int lastId, Http2Error code) {
    frame(2 * Integer.BYTES, Http2FrameTypes.GO_AWAY, 0, 0)
        .writeInt(lastId)
        .writeInt((int) code.code());
  }

  void close() {
    hpack.close();
  }

  private static long listSize(Http2Headers headers) {
    long bytes = 0;
    for (Map.Entry<CharSequence, CharSequence> field : headers) {
      bytes += BYTES_PER_FIELD + field.getKey().length() + field.getValue().length();
    }
    return bytes;
  }

  private void continueFrom(ByteBuf out, int index, int id) {
    byte[] rest = ByteBufUtil.getBytes(out, index, out.writerIndex() - index);
    out.writerIndex(index);
    for (int from = 0; from < rest.length; from += DEFAULT_MAX_FRAME_SIZE) {
      int size = Math.min(rest.length - from, DEFAULT_MAX_FRAME_SIZE);
      int flags = from + size == rest.length ? Http2Flags.END_HEADERS : 0;
      frame(size, Http2FrameTypes.CONTINUATION, flags, id).writeBytes(rest, from, size);
    }
  }

  private ByteBuf frame(int length, byte type, int flags, int id) {
    return begin(outbox.reserve(FRAME_HEADER_LENGTH + length), length, type, flags, id);
  }

  private ByteBuf begin(ByteBuf out, int length, byte type, int flags, int id) {
    lastDataId = 0;
    return out.writeInt(length << Byte.SIZE | type).writeByte(flags).writeInt(id);
  }
}
