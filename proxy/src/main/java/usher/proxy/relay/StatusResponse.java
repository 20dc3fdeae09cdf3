package usher.proxy.relay;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Pattern;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import usher.core.admission.Admission;
import usher.core.request.Refusal;
import usher.proxy.http.Stream;
import usher.proxy.identity.HeaderText;
import usher.proxy.identity.Verdict;

/** A response of usher's own, with a Status body as the API server would give. */
final class StatusResponse {
  private static final AsciiString FLOW_SCHEMA = AsciiString.cached("x-usher-flow-schema");
  private static final AsciiString PRIORITY_LEVEL = AsciiString.cached("x-usher-priority-level");
  private static final AsciiString SERVER_TIMING = AsciiString.cached("server-timing");
  private static final AsciiString NO_WAIT = AsciiString.cached("usher-queue;dur=0");
  private static final long LONG_WAIT_NANOS = 2_000_000_000L;
  private static final Pattern NOT_PLAIN = Pattern.compile("[^ -~]|[\"\\\\]");
  private static final DateTimeFormatter HTTP_DATE =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.ROOT);

  private final Http2Headers headers = new DefaultHttp2Headers(false);
  private final ObjectNode status = JsonMapper.shared().createObjectNode();

  StatusResponse(int code, String message) {
    status.put("kind", "Status").put("apiVersion", "v1").putObject("metadata");
    status.put("status", "Failure").put("message", message).put("reason", reason(code));
    status.put("code", code);
    headers.status(Integer.toString(code));
  }

  static StatusResponse of(Refusal refusal) {
    StatusResponse answer = new StatusResponse(429, refusal.message());
    answer.status.putObject("details").put("retryAfterSeconds", refusal.retryAfterSeconds());
    answer.headers.addInt(HttpHeaderNames.RETRY_AFTER, refusal.retryAfterSeconds());
    return answer;
  }

  /** Says how flow control treated a request, on this or on the server's response. */
  static void describe(Http2Headers response, Admission.Decision admission, Verdict.Caller caller) {
    // The names of schemas and levels are not for strangers.
    if (admission.flowSchema().isEmpty() || !caller.known()) {
      return;
    }
    addName(response, FLOW_SCHEMA, admission.flowSchema());
    addName(response, PRIORITY_LEVEL, admission.priorityLevel());
    long tenths = admission.waitedNanos() / 100_000;
    response.add(
        SERVER_TIMING,
        tenths <= 0 ? NO_WAIT : "usher-queue;dur=" + tenths / 10 + "." + tenths % 10);
    if (admission.waitedNanos() > LONG_WAIT_NANOS) {
      response.add(HttpHeaderNames.WARNING, warning(admission));
    }
  }

  /** kubectl prints the text of a warning with this code, and drops one that is not well quoted. */
  private static String warning(Admission.Decision admission) {
    String rule = admission.override().isEmpty() ? "" : ", under override " + admission.override();
    String text =
        String.format(
            Locale.ROOT,
            "usher held this request for %.1f s at priority level %s%s",
            admission.waitedNanos() / 1e9,
            admission.priorityLevel(),
            rule);
    return "299 - \"" + NOT_PLAIN.matcher(text).replaceAll("?") + "\"";
  }

  int code() {
    return status.path("code").asInt();
  }

  Http2Headers headers() {
    return headers;
  }

  void sendTo(Stream client, boolean headOnly) {
    byte[] body = JsonMapper.shared().writeValueAsBytes(status);
    headers.add(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON);
    headers.addInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
    headers.add(HttpHeaderNames.CACHE_CONTROL, "no-cache, private");
    headers.add("x-content-type-options", "nosniff");
    headers.add(HttpHeaderNames.DATE, HTTP_DATE.format(ZonedDateTime.now(ZoneOffset.UTC)));
    client.writeHeaders(headers, headOnly);
    client.writeData(Unpooled.wrappedBuffer(body));
    client.end();
  }

  private static void addName(Http2Headers response, AsciiString header, String name) {
    if (HeaderText.survives(name)) {
      response.add(header, HeaderText.encode(name));
    }
  }

  private static String reason(int code) {
    return switch (code) {
      case 400, 414, 431 -> "BadRequest";
      case 401 -> "Unauthorized";
      case 403 -> "Forbidden";
      case 429 -> "TooManyRequests";
      default -> "InternalError";
    };
  }
}
