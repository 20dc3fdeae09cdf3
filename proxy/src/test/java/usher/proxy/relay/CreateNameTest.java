package usher.proxy.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.StringLength;
import tools.jackson.databind.json.JsonMapper;

class CreateNameTest {
  @Property(seed = "1", tries = 200)
  void findsTheWholeNameOrNothingWhereverTheBodyIsCut(
      @ForAll @StringLength(min = 1, max = 200) @CharRange(from = ' ', to = 'ž') String name,
      @ForAll boolean protobuf) {
    byte[] body = protobuf ? protobuf(name) : json(name);
    assertThat(CreateName.find(body)).isEqualTo(name);
    assertThat(CreateName.find(Arrays.copyOf(body, body.length - 5))).isEqualTo(name);
    for (int length = 0; length < body.length; length++) {
      assertThat(CreateName.find(Arrays.copyOf(body, length))).isIn("", name);
    }
  }

  @Property(seed = "2", tries = 3000)
  void takesDamagedBodies(@ForAll boolean protobuf, @ForAll long seed) {
    Random random = new Random(seed);
    byte[] body = protobuf ? protobuf("name") : json("name");
    for (int i = random.nextInt(6); i >= 0; i--) {
      body[random.nextInt(body.length)] = (byte) random.nextInt();
    }
    assertThat(CreateName.find(body).length()).isLessThan(body.length);
  }

  @Example
  void findsNothingWhereThereIsNoName() {
    for (String body :
        new String[] {
          "{\"metadata\":{\"generateName\":\"a\"},\"name\":\"b\"}",
          "{\"metadata\":{\"name\":7}}",
          "{\"metadata\":[]}",
          "metadata: {name: a}",
          "{\"a\":" + "[".repeat(8000),
          "\0\0\0{\377\377\377\377"
        }) {
      assertThat(CreateName.find(body.getBytes(UTF_8))).isEmpty();
    }
  }

  private static byte[] json(String name) {
    Map<String, Object> metadata = new LinkedHashMap<>();
    metadata.put("labels", Map.of("name", "decoy"));
    metadata.put("name", name);
    Map<String, Object> object = new LinkedHashMap<>();
    object.put("data", Map.of("metadata", Map.of("name", "decoy")));
    object.put("metadata", metadata);
    object.put("spec", "more");
    return JsonMapper.shared().writeValueAsBytes(object);
  }

  private static byte[] protobuf(String name) {
    byte[] metadata =
        join(new byte[] {7 << 3, 1}, field(1, name.getBytes(UTF_8)), field(3, new byte[9]));
    byte[] type = field(1, field(1, "v1".getBytes(UTF_8)));
    return join(
        "k8s\0".getBytes(UTF_8), type, field(2, join(field(1, metadata), field(2, new byte[9]))));
  }

  private static byte[] field(int number, byte[] value) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(number << 3 | 2);
    int length = value.length;
    for (; length > 0x7f; length >>= 7) {
      out.write(length | 0x80);
    }
    out.write(length);
    return join(out.toByteArray(), value);
  }

  private static byte[] join(byte[]... parts) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }
}
