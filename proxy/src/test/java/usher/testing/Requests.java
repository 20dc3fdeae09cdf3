package usher.testing;

import java.util.ArrayList;
import java.util.List;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.admission.FlowControl;
import usher.core.admission.Permit;
import usher.core.policy.Policy;
import usher.core.request.Arrival;
import usher.core.request.MalformedTargetException;
import usher.core.request.Refusal;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.time.Clock;
import usher.core.watch.WatchLimits;
import usher.ops.metrics.Metrics;

/** Short ways to put requests to flow control. */
public final class Requests {
  private Requests() {}

  /** One request's fate so far. */
  public static final class Attempt {
    private final List<Admission> decisions = new ArrayList<>();
    private Admitter.Ticket ticket;

    public List<Admission> decisions() {
      return decisions;
    }

    public boolean waits() {
      return decisions.isEmpty();
    }

    public boolean admitted() {
      return !waits() && decisions.get(0) instanceof Admission.Admitted;
    }

    public Permit permit() {
      return ((Admission.Admitted) decisions.get(0)).permit();
    }

    public Refusal refusal() {
      return ((Admission.Rejected) decisions.get(0)).refusal();
    }

    public void cancel() {
      ticket.cancel();
    }

    /** The server answers with a 200 and this many bytes, and the response stays open. */
    public Attempt begin(int bytes) {
      permit().responded(200, true);
      permit().received(bytes);
      return this;
    }

    public void answer(int bytes) {
      begin(bytes).permit().complete(0);
    }
  }

  public static RequestInfo parse(String method, String target) {
    try {
      return RequestInfo.parse(method, target);
    } catch (MalformedTargetException e) {
      throw new IllegalArgumentException(target, e);
    }
  }

  public static User user(String name, String... groups) {
    List<String> all = new ArrayList<>(List.of(groups));
    all.add(User.AUTHENTICATED);
    return User.of(name, all.toArray(String[]::new));
  }

  public static FlowControl.Setup setup(Clock clock, Policy policy) {
    return new FlowControl.Setup(
        clock, policy, WatchLimits.forHeap(4L << 30), new Metrics().observer());
  }

  public static Attempt admit(
      Admitter admitter, Clock clock, User user, String method, String target) {
    String credential = user.name() + user.uid();
    return admit(
        admitter,
        new Arrival(
            parse(method, target), user, credential, user.name(), "*/*", 0, "", clock.nanos()));
  }

  public static Attempt admit(Admitter admitter, Arrival arrival) {
    Attempt attempt = new Attempt();
    attempt.ticket = admitter.admit(arrival, attempt.decisions::add);
    return attempt;
  }
}
