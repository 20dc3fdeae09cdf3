package usher.proxy.relay;

import usher.proxy.http.StreamEnd;

/**
 * Decides what follows when a request gets no response.
 *
 * <p>Invariant: a request is sent again, or its client is told to retry, only if the server
 * certainly never began on it or repeating it is harmless. Otherwise a write could apply twice.
 */
final class Attempts {
  private static final int MOST = 6;

  enum Next {
    SEND_AGAIN,
    ASK_TO_RETRY,
    TOO_LARGE,
    BAD_GATEWAY
  }

  private int failed;
  private int goAways;
  private boolean repeated;

  Next after(StreamEnd how, RequestHead request, boolean bodyKept) {
    if (how == StreamEnd.TOO_LARGE) {
      return Next.TOO_LARGE;
    }
    boolean unprocessed = how == StreamEnd.UNPROCESSED;
    boolean repeatable = how == StreamEnd.LOST && request.isRepeatable();
    if ((unprocessed || (repeatable && !repeated)) && bodyKept && ++failed < MOST) {
      repeated |= !unprocessed;
      goAways += unprocessed ? 1 : 0;
      return Next.SEND_AGAIN;
    }
    // Any error but 429 makes an informer list again.
    return unprocessed || repeatable || request.info().isWatch()
        ? Next.ASK_TO_RETRY
        : Next.BAD_GATEWAY;
  }

  int goAways() {
    return goAways;
  }

  /** Rules out sending it again. */
  void giveUp() {
    failed = MOST;
  }
}
