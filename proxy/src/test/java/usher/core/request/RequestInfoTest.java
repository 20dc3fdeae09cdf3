package usher.core.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import usher.testing.Vectors;

class RequestInfoTest {
  static Stream<JsonNode> vectors() throws IOException {
    return Vectors.read("request-info");
  }

  @ParameterizedTest
  @MethodSource("vectors")
  void agreesWithTheServer(JsonNode vector) throws Exception {
    RequestInfo info =
        RequestInfo.parse(vector.get("method").asString(), vector.get("target").asString());

    assertThat(info.resourceRequest()).isEqualTo(vector.get("resourceRequest").asBoolean());
    for (String field :
        new String[] {
          "verb", "apiGroup", "apiVersion", "resource", "subresource", "namespace", "name"
        }) {
      assertThat(info).hasFieldOrPropertyWithValue(field, vector.get(field).asString());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/api/v1/pods%",
        "/api/%zz",
        "/a%-1",
        "/api/v1/watch",
        "/apis/a/v1/proxy/",
        "",
        "pods"
      })
  void refusesWhatTheServerCannotParse(String target) {
    assertThatThrownBy(() -> RequestInfo.parse("GET", target))
        .isInstanceOf(MalformedTargetException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/pods, 15000",
    "/api/v1/pods?timeout=10s, 2500",
    "/api/v1/pods?timeout=0.5m10s, 10000",
    "/api/v1/pods?timeout=2h, 15000",
    "/api/v1/pods?timeout=-1s, 15000",
    "/api/v1/pods?timeout=soon, 15000",
    "/api/v1/pods?watch=1&timeout=1s&timeoutSeconds=1, 15000"
  })
  void waitsAQuarterOfItsDeadline(String target, long millis) throws Exception {
    assertThat(RequestInfo.parse("GET", target).waitLimitNanos()).isEqualTo(millis * 1_000_000);
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v1/pods?watch, true",
    "/api/v1/namespaces/a/pods/b/log, true",
    "/api/v1/proxy/nodes/a, true",
    "/debug/pprof/heap, true",
    "/api/v1/namespaces/a/pods/log, false",
    "/api/v1/namespaces/a/pods/b/status, false"
  })
  void knowsLongRunningRequests(String target, boolean expected) throws Exception {
    assertThat(RequestInfo.parse("GET", target).isLongRunning()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a, !b, c=, d==e, f != g, h>1, x.io/y in (a, ,b), z notin ()|true",
        "in in (in)|true",
        "a,|false",
        "!a=b|false",
        "a>b|false",
        "a in (b c)|false",
        "A.io/b|false",
        "a=-b|false",
        "a===b|false"
      })
  void checksLabelSelectorSyntax(String selector, boolean valid) {
    assertThat(LabelSelector.isValid(selector)).isEqualTo(valid);
  }

  @Test
  void refusesAQueryThatServersWouldReadDifferentlyWhereItDecidesTheCost() throws Exception {
    String cheap = "?limit=1&fieldSelector=metadata.name=a";

    assertThat(RequestInfo.parse("GET", "/api/v1/pods" + cheap + "&".repeat(9_997)).name())
        .isEqualTo("a");
    for (String collection : List.of("/api/v1/pods", "/api/v1/watch/pods")) {
      assertThatThrownBy(() -> RequestInfo.parse("GET", collection + cheap + "&".repeat(9_998)))
          .hasMessageContaining("9999 parameters");
    }
    assertThat(
            RequestInfo.parse(
                    "POST", "/api/v1/namespaces/a/pods/b/exec?" + "command=x&".repeat(20_000))
                .subresource())
        .isEqualTo("exec");
  }
}
