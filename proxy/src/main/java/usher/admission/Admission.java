package usher.admission;

import usher.request.Refusal;

/** The decision on one request. Both names are empty for a request that flow control skips. */
public sealed interface Admission {
  String flowSchema();

  String priorityLevel();

  long waitedNanos();

  /** The receiver owns the permit, and must finish it however the request ends. */
  record Admitted(Permit permit, String flowSchema, String priorityLevel, long waitedNanos)
      implements Admission {}

  record Rejected(Refusal refusal, String flowSchema, String priorityLevel, long waitedNanos)
      implements Admission {}
}
