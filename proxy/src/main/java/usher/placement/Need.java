package usher.placement;

/**
 * What placement knows of a request.
 *
 * @param resource with its group
 * @param trail the same for one client's list, its next pages and the watch that follows
 * @param resourceVersion where a watch resumes, or 0
 */
public record Need(Kind kind, String resource, long trail, boolean nextPage, long resourceVersion) {
  public static final Need QUICK = new Need(Kind.QUICK, "", 0, false, 0);
  public static final Need LEASE = new Need(Kind.LEASE, "", 0, false, 0);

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
