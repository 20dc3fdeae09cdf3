package usher.core.admission;

import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.core.cost.WorkEstimate;
import usher.core.override.Rule;

/**
 * How a request would be classified and estimated now. For one that flow control skips, the names
 * are empty and the estimate is nothing.
 *
 * @param reasons why the estimate is what it is, as sentences
 * @param override the one that applies, if any
 */
public record Explanation(
    String flowSchema,
    String priorityLevel,
    int interestedWatches,
    WorkEstimate estimate,
    List<String> reasons,
    @Nullable Rule override) {}
