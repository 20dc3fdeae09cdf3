package usher.server;

import java.time.Duration;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.core.admission.FlowControl;
import usher.core.admission.ShadowTotals;
import usher.core.time.Clock;

/** Sums up what observe mode let in that enforcing would not have. Run it from one thread. */
final class ObserveNotice implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(ObserveNotice.class);
  private static final long MIN_GAP_NANOS = Duration.ofSeconds(10).toNanos();

  private final FlowControl flowControl;
  private final Clock clock;
  private long quietUntil;

  ObserveNotice(FlowControl flowControl, Clock clock) {
    this.flowControl = flowControl;
    this.clock = clock;
    this.quietUntil = clock.nanos();
  }

  @Override
  public void run() {
    if (clock.nanos() - quietUntil >= 0) {
      flowControl.takeShadowTotals().forEach(this::report);
    }
  }

  private void report(String level, ShadowTotals seen) {
    quietUntil = clock.nanos() + MIN_GAP_NANOS;
    String reasons =
        seen.refused().entrySet().stream()
            .map(count -> count.getValue() + " " + count.getKey().label())
            .collect(Collectors.joining(", ", " (", ")"));
    log.info(
        "Observing {}: {} more would have waited, up to {} ms, and {} would have been refused{}",
        level,
        seen.delayed(),
        seen.longestWaitNanos() / 1_000_000,
        seen.refused().values().stream().mapToLong(Long::longValue).sum(),
        seen.refused().isEmpty() ? "" : reasons);
  }
}
