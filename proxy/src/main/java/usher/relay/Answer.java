package usher.relay;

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
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import usher.admission.Admission;
import usher.identity.HeaderText;
import usher.request.Refusal;
import usher.wire.Stream;

/** A response of usher's own, with a Status body as the API server would give. */
final class Answer {
  private static final AsciiString FLOW_SCHEMA = AsciiString.cached("x-usher-flow-schema");
  private static final AsciiString PRIORITY_LEVEL = AsciiString.cached("x-usher-priority-level");
  private static final AsciiString SERVER_TIMING = AsciiString.cached("server-timing");
  private static final AsciiString NO_WAIT = AsciiString.cached("usher-queue;dur=0");
  private static final DateTimeFormatter HTTP_DATE =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.ROOT);

  private final Http2Headers headers = new DefaultHttp2Headers(false);
  private final ObjectNode status = JsonMapper.shared().createObjectNode();

  Answer(int code, String message) {
    status.put("kind", "Status").put("apiVersion", "v1").putObject("metadata");
    status.put("status", "Failure").put("message", message).put("reason", reason(code));
    status.put("code", code);
    headers.status(Integer.toString(code));
  }

  static Answer of(Refusal refusal) {
    Answer answer = new Answer(429, refusal.message());
    answer.status.putObject("details").put("retryAfterSeconds", refusal.retryAfterSeconds());
    answer.headers.addInt(HttpHeaderNames.RETRY_AFTER, refusal.retryAfterSeconds());
    return answer;
  }

  /** Says how flow control treated a request, on this or on the server's response. */
  static void describe(Http2Headers response, Admission admission) {
    if (admission.flowSchema().isEmpty()) {
      return;
    }
    addName(response, FLOW_SCHEMA, admission.flowSchema());
    addName(response, PRIORITY_LEVEL, admission.priorityLevel());
    long tenths = admission.waitedNanos() / 100_000;
    response.add(
        SERVER_TIMING,
        tenths <= 0 ? NO_WAIT : "usher-queue;dur=" + tenths / 10 + "." + tenths % 10);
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
