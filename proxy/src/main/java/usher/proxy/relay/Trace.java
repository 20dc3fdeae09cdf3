package usher.proxy.relay;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import org.jspecify.annotations.Nullable;
import usher.core.admission.Admission;
import usher.core.request.Refusal;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/** Gathers one exchange's {@link Report} as it goes, if anyone wants it. Its event loop's. */
final class Trace {
  private static final AsciiString AUDIT_ID = AsciiString.cached("audit-id");

  private final Observers observers;
  private String method = "";
  private String userAgent = "";
  private String auditId = "";
  private @Nullable RequestInfo request;
  private @Nullable User user;
  private @Nullable Refusal refusal;
  private int headBytes;
  private int status;
  private boolean forwarded;

  Trace(Observers observers) {
    this.observers = observers;
  }

  void asked(RequestHead head) {
    if (observers.reports() != null) {
      method = head.method();
      request = head.info();
      headBytes = head.bytes();
      userAgent = head.get(HttpHeaderNames.USER_AGENT);
      auditId = head.get(AUDIT_ID);
    }
  }

  void identified(User caller) {
    user = caller;
  }

  /** For a refusal of the relay's own. */
  void refused(Refusal why, @Nullable RequestHead head, boolean askedAdmission) {
    refusal = why;
    if (head != null) {
      observers
          .refusals()
          .refused(
              head.info(),
              user == null ? User.UNIDENTIFIED : user,
              head.get(HttpHeaderNames.USER_AGENT),
              askedAdmission);
    }
  }

  void answered(Http2Headers response, boolean byServer) {
    if (observers.reports() != null) {
      status = response.getInt(Http2Headers.PseudoHeaderName.STATUS.value(), 0);
      forwarded = byServer;
      auditId = response.get(AUDIT_ID, auditId).toString();
    }
  }

  void ended(String address, @Nullable Admission admission, long responseBytes, long nanos) {
    if (observers.reports() != null) {
      Refusal why = admission instanceof Admission.Rejected rejected ? rejected.refusal() : refusal;
      observers
          .reports()
          .accept(
              new Report(
                  address,
                  method,
                  userAgent,
                  request,
                  user,
                  admission,
                  why,
                  status,
                  forwarded,
                  auditId,
                  headBytes,
                  responseBytes,
                  nanos));
    }
  }
}
