package usher.core.policy;

import org.jspecify.annotations.Nullable;

/**
 * A PriorityLevelConfiguration with its defaults filled in.
 *
 * @param borrowingLimitPercent null for no limit
 * @param queuing null for a level that rejects, and for the exempt one
 */
public record PriorityLevel(
    String name,
    boolean exempt,
    int shares,
    int lendablePercent,
    @Nullable Integer borrowingLimitPercent,
    @Nullable Queuing queuing) {

  /** The shape of a level's queues. */
  public record Queuing(int queues, int handSize, int queueLengthLimit) {}
}
