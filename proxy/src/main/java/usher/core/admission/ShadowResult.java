package usher.core.admission;

import org.jspecify.annotations.Nullable;
import usher.core.request.Refusal;

/**
 * What enforcing would have done to a request that observe mode let in.
 *
 * @param refusal null if it would have been admitted after its wait
 */
public record ShadowResult(long waitedNanos, @Nullable Refusal refusal) {}
