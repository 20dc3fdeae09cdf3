package usher.proxy.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.fuzz.Oracle.holds;
import static usher.fuzz.Oracle.same;

import java.util.Arrays;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.fuzz.Vocabulary;

/** Compares names with those in a whole tree, and checks that a cut never gives another name. */
public class CreateNameFuzzTest {
  private static final Vocabulary WORDS =
      new Vocabulary(
          "{",
          "}",
          "[",
          "]",
          ",",
          "\"",
          "{\"metadata\":",
          "\"metadata\":",
          "{\"name\":\"",
          "\"name\":",
          "\"a\":1,",
          "\"b\":{\"name\":\"decoy\"},",
          "\"}}",
          "x",
          "\\u00e9",
          "\\\"",
          "null",
          "k8s\0",
          "\022\177",
          "\n\177",
          "\n\001n",
          "\010\001",
          "\377\377\377\377");
  private static final JsonMapper TREES =
      JsonMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  public static void fuzzerTestOneInput(byte[] input) {
    String text = WORDS.text(input);
    check(text, input);
    check("{\"metadata\":{\"name\":\"" + text + "\"}}", input);

    String metadata = field(11, text) + field(1, text) + field(2, "generated-");
    String body = "k8s\0" + field(1, text) + field(2, field(2, text) + field(1, metadata));
    same(check(body, input), new String(text.getBytes(ISO_8859_1), UTF_8), "protobuf", text);
  }

  private static String check(String text, byte[] input) {
    byte[] body = text.getBytes(ISO_8859_1);
    String name = CreateName.find(body);
    int cut = Math.floorMod(Arrays.hashCode(input), body.length + 1);
    String early = CreateName.find(Arrays.copyOf(body, cut));
    holds(early.isEmpty() || early.equals(name), "a cut gives the name or nothing", text);
    JsonNode named;
    try {
      named = TREES.readTree(body).path("metadata").path("name");
    } catch (JacksonException | NumberFormatException notJson) {
      return name;
    }
    same(name, named.isString() ? named.asString() : "", "the name in the tree", text);
    return name;
  }

  private static String field(int number, String value) {
    StringBuilder field = new StringBuilder().append((char) (number << 3 | 2));
    int length = value.length();
    for (; length > 0x7f; length >>= 7) {
      field.append((char) ((length & 0x7f) | 0x80));
    }
    return field.append((char) length).append(value).toString();
  }

  @Property(seed = "1", tries = 2000)
  void holdsForAnyWords(@ForAll("inputs") byte[] input) {
    fuzzerTestOneInput(input);
  }

  @Provide
  Arbitrary<byte[]> inputs() {
    return WORDS.inputs(10);
  }
}
