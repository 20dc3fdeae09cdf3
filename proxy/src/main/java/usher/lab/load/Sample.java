package usher.lab.load;

import org.jspecify.annotations.Nullable;

/**
 * One scheduled request, with its retries. Times are from {@link System#nanoTime}.
 *
 * @param nanos from when it was due until it ended, or until now if it has not
 * @param refusals the 429s that it met
 * @param serverRefusals those of them that the server's own flow control gave
 */
public record Sample(
    long due,
    long nanos,
    boolean finished,
    int refusals,
    int serverRefusals,
    @Nullable String fault) {
  /** As it stands at a later time. */
  Sample at(long now) {
    return finished ? this : new Sample(due, now - due, false, refusals, serverRefusals, null);
  }
}
