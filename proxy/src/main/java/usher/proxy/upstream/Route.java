package usher.proxy.upstream;

import org.jspecify.annotations.Nullable;

/** One call's way to a server, and on to the next if that fails. Owned by its event loop. */
public interface Route {
  /** Chooses a server, and returns its connections; or null if none answers. */
  @Nullable Pools choose();

  /** Rules out the chosen server and returns true, if {@link #choose} can then give another. */
  default boolean tryElsewhere(boolean sameVersion) {
    return false;
  }

  /** The server's own flow control refused the request. */
  default void refused() {}

  /** A watch has had an event or a bookmark. */
  default void heard() {}

  /** Whether this watch is to end now, so that its client comes back to another server. */
  default boolean shouldLeave(boolean resumable) {
    return false;
  }

  /** The request is no longer at the server. Safe to repeat. */
  default void release() {}
}
