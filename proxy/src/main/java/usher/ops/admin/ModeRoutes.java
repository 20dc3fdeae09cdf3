package usher.ops.admin;

import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import usher.core.admission.FlowControl;
import usher.files.BadInputException;
import usher.files.Documents;

/** {@code /v1/mode}. */
public final class ModeRoutes {
  private static final Logger log = LoggerFactory.getLogger(ModeRoutes.class);

  private ModeRoutes() {}

  public static void addTo(Routes routes, FlowControl flowControl) {
    routes.add("GET", "/v1/mode", call -> mode(flowControl));
    routes.add("PUT", "/v1/mode", call -> put(call, flowControl));
  }

  private static Answer put(Call call, FlowControl flowControl) {
    String mode;
    try {
      mode = Documents.parseJson("the body", call.body()).get("mode").oneOf("observe", "enforce");
    } catch (BadInputException e) {
      return Answer.error(400, e.getMessage());
    }
    boolean observe = mode.equals("observe");
    if (observe != flowControl.isObserving()) {
      flowControl.setObserving(observe);
      log.info("Switched to {} mode", mode);
    }
    return mode(flowControl);
  }

  private static Answer mode(FlowControl flowControl) {
    return Answer.json(200, Map.of("mode", flowControl.isObserving() ? "observe" : "enforce"));
  }
}
