package usher.core.queuing;

import java.util.Collection;
import usher.core.policy.PriorityLevel;

/**
 * A level's part of all seats, worked out as the API server does.
 *
 * @param maxSeats the widest that one request may be, or 0 at a level without queues
 */
public record SeatLimits(int nominal, int lower, int upper, int maxSeats) {
  public static SeatLimits of(PriorityLevel level, Collection<PriorityLevel> all, int totalSeats) {
    double shares = all.stream().mapToDouble(PriorityLevel::shares).sum();
    int nominal = shares == 0 ? 0 : (int) Math.ceil((double) totalSeats * level.shares() / shares);
    Integer borrowing = level.borrowingLimitPercent();
    long upper = nominal + (borrowing == null ? totalSeats : percent(nominal, borrowing));
    PriorityLevel.Queuing queuing = level.queuing();
    int maxSeats =
        queuing == null
            ? 0
            : Math.max(1, Math.min((int) Math.ceil(nominal * 0.15), nominal / queuing.handSize()));
    return new SeatLimits(
        nominal,
        nominal - (int) percent(nominal, level.lendablePercent()),
        (int) Math.min(Integer.MAX_VALUE, upper),
        maxSeats);
  }

  private static long percent(int seats, int percent) {
    return Math.round((double) seats * percent / 100);
  }
}
