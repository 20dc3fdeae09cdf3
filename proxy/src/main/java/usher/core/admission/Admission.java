package usher.core.admission;

import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import usher.core.request.Refusal;

/** The decision on one request. Both names are empty for a request that flow control skips. */
public sealed interface Admission {
  String flowSchema();

  String priorityLevel();

  long waitedNanos();

  Charge charge();

  /** The name of the override that applied, or empty. */
  String override();

  /**
   * The receiver owns the permit, and must finish it however the request ends.
   *
   * @param rehearsal null unless observe mode let the request in. It completes outside any lock, at
   *     the latest at the request's wait limit, which may be after the request has ended
   */
  record Admitted(
      Permit permit,
      String flowSchema,
      String priorityLevel,
      long waitedNanos,
      Charge charge,
      String override,
      @Nullable CompletionStage<ShadowResult> rehearsal)
      implements Admission {

    public Admitted(Permit permit, String flowSchema, String priorityLevel, long waitedNanos) {
      this(permit, flowSchema, priorityLevel, waitedNanos, Charge.NOTHING, "", null);
    }

    public Admitted withPermit(Permit other) {
      return new Admitted(
          other, flowSchema, priorityLevel, waitedNanos, charge, override, rehearsal);
    }
  }

  record Rejected(
      Refusal refusal,
      String flowSchema,
      String priorityLevel,
      long waitedNanos,
      Charge charge,
      String override)
      implements Admission {

    public Rejected(Refusal refusal, String flowSchema, String priorityLevel, long waitedNanos) {
      this(refusal, flowSchema, priorityLevel, waitedNanos, Charge.NOTHING, "");
    }
  }
}
