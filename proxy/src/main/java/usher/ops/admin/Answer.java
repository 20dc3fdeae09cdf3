package usher.ops.admin;

import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** A whole response of the admin port. */
record Answer(int status, String contentType, String body, Map<String, String> headers) {
  static Answer text(int status, String line) {
    return new Answer(status, "text/plain; charset=utf-8", line + "\n", Map.of());
  }

  static Answer json(int status, Object value) {
    return new Answer(
        status, "application/json", JsonMapper.shared().writeValueAsString(value) + "\n", Map.of());
  }

  static Answer error(int status, String message) {
    return json(status, Map.of("message", message));
  }

  Answer withHeader(String name, String value) {
    return new Answer(status, contentType, body, Map.of(name, value));
  }
}
