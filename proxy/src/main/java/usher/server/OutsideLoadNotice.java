package usher.server;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.core.admission.FlowControl;
import usher.core.queuing.adaptive.CapacityStatus;

/** Says when the server is slow for reasons that usher cannot mend. Run it from one thread. */
final class OutsideLoadNotice implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(OutsideLoadNotice.class);

  private final FlowControl flowControl;
  private boolean reported;

  OutsideLoadNotice(FlowControl flowControl) {
    this.flowControl = flowControl;
  }

  @Override
  public void run() {
    boolean present = flowControl.capacity().map(CapacityStatus::outsideLoad).orElse(false);
    if (present && !reported) {
      log.warn("The API server is slow because of load that does not pass through usher");
    } else if (reported && !present) {
      log.info("The load from outside usher has eased");
    }
    reported = present;
  }
}
