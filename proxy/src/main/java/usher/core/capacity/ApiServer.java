package usher.core.capacity;

/** One API server, as capacity sees it. Safe on any thread, and never blocks. */
public interface ApiServer extends ProbeSender {
  String url();

  /** How much of its seats count, from 0 to 1. */
  double weight();

  /** Hears what it has been found to bear. */
  void setCapacity(double cheapSeats, double costlySeats, long delayNanos);
}
