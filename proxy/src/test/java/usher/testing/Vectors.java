package usher.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The model-labelled cases under {@code vectors/}, one JSON object a line. */
public final class Vectors {
  private Vectors() {}

  public static Stream<JsonNode> read(String name) throws IOException {
    try (InputStream in = Vectors.class.getResourceAsStream("/vectors/" + name + ".jsonl")) {
      return new String(in.readAllBytes(), UTF_8).lines().map(JsonMapper.shared()::readTree);
    }
  }
}
