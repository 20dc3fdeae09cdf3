package usher.core.queuing.fixed;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.ToDoubleFunction;
import usher.core.queuing.SeatLimits;

/** Moves seats from levels that did not need them in the last period to levels that did. */
final class Borrowing {
  private static final double MIN_TARGET = 0.001;

  private Borrowing() {}

  private record Bid(Level level, int lower, int floor, int upper, double target) {
    double at(double proportion) {
      return Math.max(floor, Math.min(upper, proportion * target));
    }
  }

  static void adjust(Collection<Level> levels, long now) {
    double all = 0;
    double exempt = 0;
    List<Bid> bids = new ArrayList<>();
    for (Level level : levels) {
      SeatLimits limits = level.limits();
      Demand.Period demand = level.endPeriod(now);
      all += limits.nominal();
      if (level.config().exempt()) {
        level.setLimit(Math.max(limits.lower(), demand.peak()));
        exempt += level.limit();
      } else {
        int floor = Math.max(limits.lower(), Math.min(limits.nominal(), demand.peak()));
        double target = Math.max(Math.max(floor, demand.smoothed()), MIN_TARGET);
        bids.add(new Bid(level, limits.lower(), floor, limits.upper(), target));
      }
    }

    double remaining = all - exempt;
    double lowers = sum(bids, Bid::lower);
    double floors = sum(bids, Bid::floor);
    if (remaining <= lowers) {
      grant(bids, Bid::lower);
    } else if (remaining <= floors) {
      double part = (remaining - lowers) / (floors - lowers);
      grant(bids, bid -> bid.lower() + (bid.floor() - bid.lower()) * part);
    } else if (sum(bids, Bid::upper) >= all) {
      // Like the server, this shares out all seats and not only the remaining ones.
      double proportion = proportionThatFills(bids, all);
      grant(bids, bid -> bid.at(proportion));
    }
  }

  private static double proportionThatFills(List<Bid> bids, double seats) {
    double low = 0;
    double high = seats / MIN_TARGET;
    for (int step = 0; step < 100; step++) {
      double middle = (low + high) / 2;
      if (sum(bids, bid -> bid.at(middle)) < seats) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return high;
  }

  private static double sum(List<Bid> bids, ToDoubleFunction<Bid> seats) {
    return bids.stream().mapToDouble(seats).sum();
  }

  private static void grant(List<Bid> bids, ToDoubleFunction<Bid> seats) {
    bids.forEach(bid -> bid.level().setLimit((int) Math.round(seats.applyAsDouble(bid))));
  }
}
