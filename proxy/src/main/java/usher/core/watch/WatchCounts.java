package usher.core.watch;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Watches by key, and those of single objects by namespace and resource. No count is zero. */
final class WatchCounts {
  final Map<WatchKey, Integer> byKey = new ConcurrentHashMap<>();
  final Map<WatchKey, Integer> namedByNamespace = new ConcurrentHashMap<>();
  final Map<WatchKey, Integer> namedByResource = new ConcurrentHashMap<>();

  static void add(Map<WatchKey, Integer> counts, WatchKey key, int change) {
    counts.merge(key, change, (count, added) -> count + added == 0 ? null : count + added);
  }

  static WatchKey scope(WatchKey key, String namespace) {
    return new WatchKey(key.apiGroup(), key.resource(), namespace, "");
  }

  void add(WatchKey key, int change) {
    if (change == 0) {
      return;
    }
    add(byKey, key, change);
    if (!key.name().isEmpty()) {
      add(namedByNamespace, scope(key, key.namespace()), change);
      add(namedByResource, scope(key, ""), change);
    }
  }
}
