package usher.admission;

import org.jspecify.annotations.Nullable;
import usher.cost.Cost;
import usher.cost.Price;

/**
 * How a request would be classified and charged now. For one that flow control skips, the names are
 * empty and the cost is nothing.
 *
 * @param lane empty under a number of seats
 * @param price what has been learned of it; null under a number of seats
 */
public record Explanation(
    String flowSchema,
    String priorityLevel,
    int interestedWatches,
    Cost cost,
    String lane,
    @Nullable Price price) {

  static final Explanation SKIPPED = new Explanation("", "", 0, new Cost(0, 0, 0), "", null);
}
