package usher.core.capacity;

import java.util.function.IntConsumer;

/** Sends a GET to the API server as usher itself. */
public interface ProbeSender {
  /**
   * Never blocks. Answers exactly once, on any thread: with the status, or 0 if none came in time.
   */
  void send(String target, IntConsumer answer);
}
