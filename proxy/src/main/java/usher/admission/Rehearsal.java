package usher.admission;

import org.jspecify.annotations.Nullable;
import usher.request.Refusal;

/**
 * What enforcing would have done to a request that observe mode let in.
 *
 * @param refusal null if it would have been admitted after its wait
 */
public record Rehearsal(long waitedNanos, @Nullable Refusal refusal) {}
