package usher.core.capacity;

import static usher.core.capacity.Tuning.TUNING;

/**
 * How many lists of unknown size may run. Most are tiny, so each that proves so makes room for
 * three more. One that proves costly, or the end of the burst, starts it anew.
 */
public final class SlowStartLimit implements Limit {
  private int lists = TUNING.firstLists();

  @Override
  public double seats() {
    return lists;
  }

  @Override
  public Constraint constraint() {
    return Constraint.SLOW_START;
  }

  public void provedSmall() {
    lists = Math.min(TUNING.maxFirstLists(), lists + 3);
  }

  public void restart() {
    lists = TUNING.firstLists();
  }
}
