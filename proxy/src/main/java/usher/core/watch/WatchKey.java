package usher.core.watch;

/** What a watch follows. An empty namespace or name stands for all. */
public record WatchKey(String apiGroup, String resource, String namespace, String name)
    implements Comparable<WatchKey> {

  /** Lets a hash table stay fast when a client picks names whose hashes collide. */
  @Override
  public int compareTo(WatchKey other) {
    int order = apiGroup.compareTo(other.apiGroup);
    order = order != 0 ? order : resource.compareTo(other.resource);
    order = order != 0 ? order : namespace.compareTo(other.namespace);
    return order != 0 ? order : name.compareTo(other.name);
  }
}
