package usher.proxy.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes HTTP/1.1. Netty's encoder would rewrite a target that is not ASCII. */
final class Http1Format {
  private static final int CRLF = ('\r' << 8) | '\n';

  private static final int CHUNK_FRAME_BYTES = 12;

  private Http1Format() {}

  /** How a body shows where it ends. */
  enum Framing {
    NONE,
    RAW,
    CHUNKED,
    UNTIL_CLOSE;

    void write(Outbox outbox, ByteBuf data, int index, int length) {
      if (this == CHUNKED) {
        line(outbox.reserve(length + CHUNK_FRAME_BYTES), Integer.toHexString(length))
            .writeBytes(data, index, length)
            .writeShort(CRLF);
      } else if (this != NONE) {
        outbox.reserve(length).writeBytes(data, index, length);
      }
    }

    void end(Outbox outbox, @Nullable Http2Headers trailers) {
      if (this == CHUNKED) {
        ByteBuf out = line(outbox.reserve(CHUNK_FRAME_BYTES), "0");
        line(trailers == null ? out : fields(out, trailers), "");
      }
    }
  }

  static Http2Headers toHttp2(HttpHeaders headers) {
    Http2Headers converted = new DefaultHttp2Headers(false);
    Iterator<Map.Entry<CharSequence, CharSequence>> fields = headers.iteratorCharSequence();
    while (fields.hasNext()) {
      Map.Entry<CharSequence, CharSequence> field = fields.next();
      converted.add(AsciiString.of(field.getKey()).toLowerCase(), field.getValue());
    }
    return converted;
  }

  /** A line break inside the text becomes a space, so that no text can start a line of its own. */
  static ByteBuf line(ByteBuf out, CharSequence text) {
    int start = out.writerIndex();
    out.writeCharSequence(text, ISO_8859_1);
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) == '\r' || text.charAt(i) == '\n') {
        out.setByte(start + i, ' ');
      }
    }
    return out.writeShort(CRLF);
  }

  /** Writes all but the pseudo-headers, their names capitalized as Go does it. */
  static ByteBuf fields(ByteBuf out, Http2Headers headers) {
    for (Map.Entry<CharSequence, CharSequence> field : headers) {
      CharSequence name = field.getKey();
      if (name.charAt(0) == ':') {
        continue;
      }
      for (int i = 0; i < name.length(); i++) {
        char c = name.charAt(i);
        out.writeByte(i == 0 || name.charAt(i - 1) == '-' ? Character.toUpperCase(c) : c);
      }
      line(out.writeByte(':').writeByte(' '), field.getValue());
    }
    return out;
  }
}
