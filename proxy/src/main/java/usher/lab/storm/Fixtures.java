package usher.lab.storm;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import usher.lab.load.Request;

/**
 * The objects that clients ask for. The quiet user and the warm-up have namespaces of their own.
 */
final class Fixtures {
  static final List<String> NAMESPACES = List.of("storm", "quiet", "warm-up");
  static final String STORM = "/api/v1/namespaces/storm/configmaps";
  static final String EVENTS = "/api/v1/namespaces/storm/events";
  static final String QUIET = "/api/v1/namespaces/quiet/configmaps";

  // Another resource than any storm's, so that warming up tells usher nothing of a storm's costs.
  static final String WARM_UP = "/api/v1/namespaces/warm-up/secrets";

  static final int SMALL = 100;
  private static final int LARGE = 100_000;

  private Fixtures() {}

  /** What every scenario needs. */
  static List<Request> common() {
    return List.of(
        create(QUIET, 0, SMALL),
        create(QUIET, 1, SMALL),
        create(WARM_UP, 0, SMALL),
        create(WARM_UP, 1, LARGE));
  }

  static List<Request> storm(int count, int bytes) {
    return IntStream.range(0, count).mapToObj(number -> create(STORM, number, bytes)).toList();
  }

  /** Events are in no cache, so a selector on them scans etcd. */
  static List<Request> events(int count) {
    String event =
        "{\"metadata\":{\"name\":\"e%s\"},\"involvedObject\":{\"namespace\":\"storm\"},\"message\":\"%s\"}";
    return IntStream.range(0, count)
        .mapToObj(number -> Request.create(EVENTS, event.formatted(number, "x".repeat(500))))
        .toList();
  }

  /** A ConfigMap of many fields, whose ownership is costly to merge. */
  static String manyFields(int number, long serial) {
    return IntStream.range(0, 2000)
        .mapToObj(field -> "\"k" + field + "\":\"" + serial + "\"")
        .collect(
            Collectors.joining(
                ",",
                "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"object-"
                    + number
                    + "\"},\"data\":{",
                "}}"));
  }

  /** A collection that nobody has asked for before, which is empty. */
  static String unseen(long number) {
    return "/api/v1/namespaces/team-" + number + "/configmaps";
  }

  static String object(String collection, int number) {
    return collection + "/object-" + number;
  }

  /** The payload is letters, which also read as the base64 that a Secret needs. */
  private static Request create(String collection, int number, int bytes) {
    StringBuilder payload = new StringBuilder(bytes);
    new Random(number).ints(bytes, 'a', 'z' + 1).forEach(payload::appendCodePoint);
    return Request.create(
        collection,
        "{\"metadata\":{\"name\":\"object-%s\"},\"data\":{\"payload\":\"%s\"}}"
            .formatted(number, payload));
  }
}
