package usher.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;
import usher.core.admission.Admission;
import usher.core.admission.Admitter;
import usher.core.admission.FlowControl;
import usher.core.admission.Permit;
import usher.core.capacity.ApiServer;
import usher.core.capacity.ProbeSender;
import usher.core.policy.Policy;
import usher.core.request.Arrival;
import usher.core.request.MalformedTargetException;
import usher.core.request.Refusal;
import usher.core.request.RequestInfo;
import usher.core.request.User;
import usher.core.time.Clock;
import usher.core.watch.WatchLimits;
import usher.ops.RequestReporter;
import usher.ops.flows.Flows;
import usher.ops.metrics.Metrics;
import usher.proxy.relay.RequestListener;

/** Short ways to put requests to flow control. */
public final class Requests {
  private static final Metrics METRICS = new Metrics();

  private Requests() {}

  /** One request's fate so far. It tells its listener, if it has one, what the relay would. */
  public static final class Attempt implements Admitter.Listener {
    private final List<Admission.Decision> decisions = new ArrayList<>();
    private final List<Refusal> revocations = new ArrayList<>();
    private Admitter.Ticket ticket = () -> {};
    private RequestListener listener;

    @Override
    public void onDecided(Admission.Decision decision) {
      decisions.add(decision);
      tell(it -> it.decided(decision));
    }

    @Override
    public void onRevoked(Refusal refusal) {
      revocations.add(refusal);
    }

    public List<Admission.Decision> decisions() {
      return decisions;
    }

    public List<Refusal> revocations() {
      return revocations;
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
      boolean waited = waits();
      ticket.cancel();
      if (waited) {
        tell(RequestListener::released);
      }
    }

    /** The server answers with a 200 and this many bytes, and the response stays open. */
    public Attempt begin(int bytes) {
      permit().responded("", 200, true);
      tell(it -> it.responded(200, true, ""));
      return receive(bytes);
    }

    public Attempt receive(int bytes) {
      permit().received(bytes);
      tell(it -> it.received(bytes));
      return this;
    }

    public void answer(int bytes) {
      begin(bytes).permit().complete(0);
      tell(RequestListener::released);
    }

    public void abandon() {
      permit().abandon();
      tell(RequestListener::released);
    }

    private void tell(Consumer<RequestListener> event) {
      if (listener != null) {
        event.accept(listener);
      }
    }
  }

  /** Before one server, whose probes are these. */
  public static FlowControl adaptive(
      FlowControl.Setup setup, ProbeSender probes, RandomGenerator random) {
    List<ApiServer> only =
        List.of(
            new ApiServer() {
              @Override
              public String url() {
                return "";
              }

              @Override
              public double weight() {
                return 1;
              }

              @Override
              public void setCapacity(double cheapSeats, double costlySeats, long delayNanos) {}

              @Override
              public void send(String target, IntConsumer answer) {
                probes.send(target, answer);
              }
            });
    return FlowControl.adaptive(setup, () -> only, random);
  }

  /** Hears the decision, whether it comes at once or later. */
  public static void admit(
      Admitter admitter, Arrival arrival, Consumer<Admission.Decision> decided) {
    Admitter.Listener later =
        new Admitter.Listener() {
          @Override
          public void onDecided(Admission.Decision decision) {
            decided.accept(decision);
          }

          @Override
          public void onRevoked(Refusal refusal) {}
        };
    if (admitter.admit(arrival, later) instanceof Admission.Decision now) {
      decided.accept(now);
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
        clock, policy, WatchLimits.forHeap(4L << 30), new Metrics().requests());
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
    return reported(admitter, arrival, null);
  }

  public static RequestListener reporter(Flows flows, Clock clock) {
    return new RequestReporter(
        new RequestReporter.Outlets(METRICS.requests(), flows, null, clock), "");
  }

  public static Attempt reported(Admitter admitter, Arrival arrival, RequestListener listener) {
    Attempt attempt = new Attempt();
    attempt.listener = listener;
    attempt.tell(it -> it.arrived("GET", arrival.request(), arrival.userAgent(), "", 0));
    attempt.tell(it -> it.identified(arrival.user()));
    Admission admission = admitter.admit(arrival, attempt);
    if (admission instanceof Admission.Queued queued) {
      attempt.ticket = queued.ticket();
      attempt.tell(RequestListener::queued);
    } else {
      attempt.onDecided((Admission.Decision) admission);
    }
    return attempt;
  }
}
