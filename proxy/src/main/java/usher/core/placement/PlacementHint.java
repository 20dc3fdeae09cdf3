package usher.core.placement;

/**
 * What placement knows of a request.
 *
 * @param resource with its group
 * @param affinityKey the same for one client's list, its next pages and the watch that follows
 * @param resourceVersion where a watch resumes, or 0
 */
public record PlacementHint(
    Kind kind, String resource, long affinityKey, boolean nextPage, long resourceVersion) {
  public static final PlacementHint QUICK = new PlacementHint(Kind.QUICK, "", 0, false, 0);
  public static final PlacementHint LEASE = new PlacementHint(Kind.LEASE, "", 0, false, 0);

  /** Each kind has its own rule. */
  public enum Kind {
    QUICK,
    LEASE,
    LIST,
    COSTLY_LIST,
    WATCH
  }

  boolean isList() {
    return kind == Kind.LIST || kind == Kind.COSTLY_LIST;
  }
}
