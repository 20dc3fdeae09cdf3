package usher.cluster.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import usher.core.watch.WatchKey;

/**
 * What a replica tells the others, in an annotation of its Lease.
 *
 * @param cheap the seats that its cheap requests hold or wait for
 * @param watches the most watched first, since the end is left out if they are too many
 */
record Summary(long cheap, long costly, Map<WatchKey, Integer> watches) {
  static final Summary EMPTY = new Summary(0, 0, Map.of());
  static final int MAX_KEYS = 400;
  static final int MAX_BYTES = 16 << 10;
  private static final int VERSION = 1;

  /** Keeps the sums over all replicas far from overflow. */
  private static final int MAX_COUNT = 1_000_000;

  String toJson() {
    List<Object> rows = new ArrayList<>();
    int bytes = 100;
    for (var entry : watches.entrySet()) {
      WatchKey key = entry.getKey();
      List<Object> row =
          List.of(key.apiGroup(), key.resource(), key.namespace(), key.name(), entry.getValue());
      int size = JsonMapper.shared().writeValueAsString(row).getBytes(UTF_8).length + 1;
      if (bytes + size <= MAX_BYTES) {
        bytes += size;
        rows.add(row);
      }
    }
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("version", VERSION);
    json.put("cheap", cheap);
    json.put("costly", costly);
    json.put("watches", rows);
    return JsonMapper.shared().writeValueAsString(json);
  }

  /** A replica whose summary cannot be read, as from a later release, still gets a share. */
  static Summary parse(String text) {
    try {
      JsonNode json = JsonMapper.shared().readTree(text);
      if (json.path("version").asInt(0) != VERSION) {
        return EMPTY;
      }
      Map<WatchKey, Integer> watches = new HashMap<>();
      for (JsonNode row : json.path("watches").valueStream().limit(MAX_KEYS).toList()) {
        watches.put(
            new WatchKey(text(row, 0), text(row, 1), text(row, 2), text(row, 3)),
            count(row.path(4)));
      }
      return new Summary(count(json.path("cheap")), count(json.path("costly")), watches);
    } catch (JacksonException e) {
      return EMPTY;
    }
  }

  private static String text(JsonNode row, int index) {
    return row.path(index).asString("");
  }

  private static int count(JsonNode number) {
    return (int) Math.max(0, Math.min(MAX_COUNT, number.asLong(0)));
  }
}
