package usher.core.admission;

import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.core.cost.Cost;
import usher.core.cost.Price;
import usher.core.override.Rule;

/**
 * How a request would be classified and charged now. For one that flow control skips, the names are
 * empty and the cost is nothing.
 *
 * @param lane empty under a number of seats
 * @param price what has been learned of it; null under a number of seats
 * @param reasons why it costs what it does, as sentences
 * @param override the one that applies, if any
 */
public record Explanation(
    String flowSchema,
    String priorityLevel,
    int interestedWatches,
    Cost cost,
    String lane,
    @Nullable Price price,
    List<String> reasons,
    @Nullable Rule override) {

  static final Explanation SKIPPED =
      new Explanation(
          "",
          "",
          0,
          new Cost(0, 0, 0),
          "",
          null,
          List.of("A long-running request takes no seats and is not queued."),
          null);

  Explanation under(Rule rule) {
    return new Explanation(
        flowSchema, priorityLevel, interestedWatches, cost, lane, price, reasons, rule);
  }
}
