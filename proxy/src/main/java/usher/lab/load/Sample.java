package usher.lab.load;

import org.jspecify.annotations.Nullable;

/**
 * One scheduled request, with its retries. Times are from {@link System#nanoTime}.
 *
 * @param nanos from when it was due until it ended, or until now if it has not
 * @param refusals the 429s that it met
 */
public record Sample(
    long due, long nanos, boolean finished, int refusals, @Nullable String fault) {}
