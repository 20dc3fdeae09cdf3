package usher.capacity;

/**
 * One costly request's time at the server.
 *
 * @param kind the same for requests that take alike for a response of one size
 * @param comparable false if its time says nothing of load, as with a slow reader or a webhook
 * @param laneSeats the mean of the lane's seats in use meanwhile, its own included
 */
public record Turn(
    long kind, boolean comparable, long bytes, long nanos, int width, double laneSeats) {}
