package usher.core.watch;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import usher.core.request.RequestInfo;

/**
 * Counts open watches, so that a write can be charged for the ones it will wake. Every answer takes
 * a few hash look-ups. The tracker is safe on any thread; a registration has one owner.
 */
public final class WatchTracker {
  /** Longer than any real name, so that cutting keys to it bounds memory and confuses nothing. */
  private static final int KEY_PART_LIMIT = 512;

  private final WatchCounts here = new WatchCounts();
  private volatile WatchCounts elsewhere = new WatchCounts();
  private final Map<WatchKey, Integer> acceptedByResource = new ConcurrentHashMap<>();

  /** Counts a watch until its registration is closed. */
  public Registration register(RequestInfo watch) {
    // The server finds a kubelet's pod watch through an index, so other writes never wake it.
    boolean indexed =
        watch.resource().equals("pods")
            && !watch.query().requiredField("spec.nodeName").orElse("").isEmpty();
    Registration registration =
        new Registration(key(watch, watch.namespace(), watch.name()), !indexed);
    registration.count(1);
    return registration;
  }

  /** The count that the server's own flow control would use. */
  public int interestedIn(RequestInfo request) {
    if (!request.resourceRequest()) {
      return 0;
    }
    return switch (request.verb()) {
      case "get", "list", "watch", "proxy" -> 0;
      default -> ofCollection(request) + ofName(request, request.namespace(), request.name());
    };
  }

  /**
   * Watches that a write to the named object really reaches, which is more than the server counts.
   */
  public int wokenBy(RequestInfo write, String name) {
    // A Namespace is its own namespace in a path, but not in a create or a field selector.
    boolean isNamespace = write.apiGroup().isEmpty() && write.resource().equals("namespaces");
    String namespace = isNamespace ? name : write.namespace();
    return ofCollection(write)
        + ofName(write, "", name)
        + (namespace.isEmpty() ? 0 : ofName(write, namespace, name));
  }

  /** Watches of every object in the request's collection. */
  public int ofCollection(RequestInfo request) {
    int everywhere = count(key(request, "", ""));
    return request.namespace().isEmpty()
        ? everywhere
        : everywhere + count(key(request, request.namespace(), ""));
  }

  /** Watches of single objects in the request's namespace. */
  public int ofSingleObjects(RequestInfo request) {
    WatchKey key = key(request, request.namespace(), "");
    return here.namedByNamespace.getOrDefault(key, 0)
        + elsewhere.namedByNamespace.getOrDefault(key, 0);
  }

  /** Whether any single object of the request's resource is watched. */
  public boolean hasNamedWatches(RequestInfo request) {
    WatchKey key = key(request, "", "");
    return here.namedByResource.containsKey(key) || elsewhere.namedByResource.containsKey(key);
  }

  /** Other replicas' watches, which writes are charged for too. */
  public void setElsewhere(Map<WatchKey, Integer> watches) {
    WatchCounts counts = new WatchCounts();
    watches.forEach(counts::add);
    elsewhere = counts;
  }

  /** This replica's counted watches, in key order. */
  public Map<WatchKey, Integer> counts() {
    return new TreeMap<>(here.byKey);
  }

  /** The keys with the most watches, the most first. It copies no more than it returns. */
  public Map<WatchKey, Integer> mostWatched(int limit) {
    TreeSet<Map.Entry<WatchKey, Integer>> most =
        new TreeSet<>(
            Map.Entry.<WatchKey, Integer>comparingByValue()
                .reversed()
                .thenComparing(Map.Entry.comparingByKey()));
    here.byKey.forEach(
        (key, count) -> {
          most.add(Map.entry(key, count));
          if (most.size() > limit) {
            most.pollLast();
          }
        });
    Map<WatchKey, Integer> inOrder = new LinkedHashMap<>();
    most.forEach(entry -> inOrder.put(entry.getKey(), entry.getValue()));
    return inOrder;
  }

  /** Watches that the server has accepted, by group and resource: so only resources that exist. */
  public Map<WatchKey, Integer> acceptedByResource() {
    return new TreeMap<>(acceptedByResource);
  }

  private int ofName(RequestInfo request, String namespace, String name) {
    return name.isEmpty() ? 0 : count(key(request, namespace, name));
  }

  private static WatchKey key(RequestInfo request, String namespace, String name) {
    return new WatchKey(
        cut(request.apiGroup()), cut(request.resource()), cut(namespace), cut(name));
  }

  private static String cut(String part) {
    return part.length() <= KEY_PART_LIMIT ? part : part.substring(0, KEY_PART_LIMIT);
  }

  private int count(WatchKey key) {
    return here.byKey.getOrDefault(key, 0) + elsewhere.byKey.getOrDefault(key, 0);
  }

  /** One open watch. */
  public final class Registration {
    private final WatchKey key;
    private final boolean counted;
    private boolean accepted;
    private boolean closed;

    private Registration(WatchKey key, boolean counted) {
      this.key = key;
      this.counted = counted;
    }

    /** The server answered with success. */
    public void accept() {
      if (!accepted && !closed) {
        accepted = true;
        WatchCounts.add(acceptedByResource, WatchCounts.scope(key, ""), 1);
      }
    }

    /** Forgets the watch. A second call does nothing. */
    public void close() {
      if (closed) {
        return;
      }
      closed = true;
      count(-1);
      if (accepted) {
        WatchCounts.add(acceptedByResource, WatchCounts.scope(key, ""), -1);
      }
    }

    private void count(int change) {
      if (counted) {
        here.add(key, change);
      }
    }
  }
}
