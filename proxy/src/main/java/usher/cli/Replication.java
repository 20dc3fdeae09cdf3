package usher.cli;

import usher.admission.FlowControl;
import usher.config.Settings;
import usher.metrics.Metrics;
import usher.time.Clock;
import usher.upstream.ApiClient;

/** This replica's dealings with the others, wired to admission and the metrics. */
final class Replication implements AutoCloseable {
  Replication(
      Settings settings, FlowControl flowControl, ApiClient api, Clock clock, Metrics metrics) {}

  /** Called once usher listens, before it is ready. */
  void follow() {}

  /** Whether this replica does the work that only one should. */
  boolean isLeader() {
    return true;
  }

  /** Called when shutdown begins. The client still works until after {@link #close}. */
  void leave() {}

  @Override
  public void close() {}
}
