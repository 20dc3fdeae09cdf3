package usher.proxy.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Finds {@code metadata.name} in the start of an object in JSON or protobuf. */
final class CreateName {
  static final int SEARCHED_BYTES = 8 * 1024;

  private static final byte[] PROTOBUF_MAGIC = {'k', '8', 's', 0};
  private static final JsonFactory JSON = new JsonFactory();

  private CreateName() {}

  /** Returns the empty string unless the whole name is there. */
  static String find(byte[] start) {
    int magic = PROTOBUF_MAGIC.length;
    return start.length >= magic && Arrays.equals(start, 0, magic, PROTOBUF_MAGIC, 0, magic)
        ? inProtobuf(ByteBuffer.wrap(start, magic, start.length - magic))
        : inJson(start);
  }

  private static String inJson(byte[] start) {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), start)) {
      parser.nextToken();
      boolean found =
          enter(parser, "metadata")
              && enter(parser, "name")
              && parser.currentToken() == JsonToken.VALUE_STRING;
      return found ? parser.getString() : "";
    } catch (JacksonException cutOffOrNotJson) {
      return "";
    }
  }

  /** Moves from the start of an object to the value of one of its own fields. */
  private static boolean enter(JsonParser parser, String field) {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      return false;
    }
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      parser.nextToken();
      if (name.equals(field)) {
        return true;
      }
      parser.skipChildren();
    }
    return false;
  }

  /** The envelope's field 2 is the object, whose field 1 is its metadata, whose 1 is the name. */
  private static String inProtobuf(ByteBuffer envelope) {
    ByteBuffer object = field(envelope, 2, false);
    ByteBuffer metadata = object == null ? null : field(object, 1, false);
    ByteBuffer name = metadata == null ? null : field(metadata, 1, true);
    return name == null ? "" : UTF_8.decode(name).toString();
  }

  private static @Nullable ByteBuffer field(ByteBuffer message, int number, boolean mustBeWhole) {
    while (message.hasRemaining()) {
      long tag = varint(message);
      long value = varint(message);
      boolean delimited = (tag & 7) == 2;
      if (tag < 0 || value < 0 || !(delimited || (tag & 7) == 0)) {
        return null;
      }
      int present = delimited ? (int) Math.min(value, message.remaining()) : 0;
      if (delimited && tag >> 3 == number) {
        return mustBeWhole && present < value ? null : message.slice(message.position(), present);
      }
      message.position(message.position() + present);
    }
    return null;
  }

  /** Negative if it is cut off or too long. */
  private static long varint(ByteBuffer bytes) {
    long value = 0;
    for (int shift = 0; shift < 63 && bytes.hasRemaining(); shift += 7) {
      byte next = bytes.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    return -1;
  }
}
