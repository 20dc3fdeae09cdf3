package usher.proxy.identity;

import io.netty.handler.codec.http2.Http2Headers;
import usher.core.request.Refusal;
import usher.core.request.User;

/** What a request's credentials come to. */
public sealed interface Verdict {
  /**
   * The request may go on.
   *
   * @param user whom it is queued as
   * @param credential tells one token or certificate from another, and is no secret
   * @param known false where the server may answer 401 or see nobody, and then retire the
   *     connection
   * @param headers to add to the request; shared, so never to be changed
   */
  record Caller(
      User user, String credential, boolean known, Presentation presentation, Http2Headers headers)
      implements Verdict {
    Caller queuedAs(User other) {
      return new Caller(other, credential, known, presentation, headers);
    }
  }

  /** usher answers as the server would have. */
  record Denied(int status, String message) implements Verdict {}

  /** usher cannot tell yet, and the client should try again. */
  record Postponed(Refusal refusal) implements Verdict {}
}
