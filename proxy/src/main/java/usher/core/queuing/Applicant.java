package usher.core.queuing;

import usher.core.request.Reason;

/** Hears what becomes of one request. It must not call back into the scheduler. */
public interface Applicant {
  /** It has to wait, with this many in its queue. */
  void queued(int queueLength);

  void started();

  void refused(Reason reason, int retryAfterSeconds);

  /** The seats of a started request are free again. */
  void released();
}
