package usher.core.capacity;

/**
 * The control law's constants.
 *
 * @param targetNanos the least delay from which a queue is standing, as in CoDel
 * @param jitterPart the part of the round trip that is added to the target, for a long path's
 *     jitter
 * @param window how many probes in a row must be late
 * @param cut multiplies a limit at each step with a standing queue
 * @param rise the growth in the first step without one; the next has twice that, and so on
 * @param ease multiplies a limit above its base at each step in which probes wait
 * @param tolerance how many times their usual time lists may take
 * @param listGain the growth in a round of lists; until they first slow down it is 1 if the cores
 *     are not known
 * @param presumedCores for a server that does not tell its own
 * @param cheapSeats the base for requests that are not costly
 * @param costlyShare the part of the work below which costly requests are not cut first
 * @param outsideAfterNanos how long delay must outlast a deep cut to be taken as given
 * @param retestNanos how long it is then taken as given
 * @param firstLists how many lists of unknown size may run before any has proved small
 * @param maxFirstLists and how many at most
 */
public record Tuning(
    long stepNanos,
    long targetNanos,
    double jitterPart,
    int window,
    double cut,
    double rise,
    double ease,
    double tolerance,
    double listGain,
    int presumedCores,
    int cheapSeats,
    double costlyShare,
    long outsideAfterNanos,
    long retestNanos,
    int firstLists,
    int maxFirstLists) {
  public static final Tuning TUNING =
      new Tuning(
          /* stepNanos= */ 100_000_000,
          /* targetNanos= */ 5_000_000,
          /* jitterPart= */ 0.25,
          /* window= */ 5,
          /* cut= */ 0.8,
          /* rise= */ 0.015,
          /* ease= */ 0.95,
          /* tolerance= */ 1.15,
          /* listGain= */ 0.25,
          /* presumedCores= */ 2,
          /* cheapSeats= */ 600,
          /* costlyShare= */ 0.25,
          /* outsideAfterNanos= */ 2_000_000_000L,
          /* retestNanos= */ 30_000_000_000L,
          /* firstLists= */ 4,
          /* maxFirstLists= */ 128);
}
