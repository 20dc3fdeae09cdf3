package usher.lab.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http2.DefaultHttp2Headers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallTest {
  @ParameterizedTest
  @CsvSource({
    "429, text/plain; charset=utf-8, true",
    "429, application/json, false",
    "500, text/plain; charset=utf-8, false"
  })
  void onlyA429InPlainTextIsTheServersOwn(String status, String type, boolean byServer) {
    List<Outcome> outcomes = new ArrayList<>();
    Call call = new Call(Request.get("/version"), Reader.EVERYTHING, outcomes::add);

    call.onHeaders(new DefaultHttp2Headers().status(status).add("content-type", type));
    call.end(null);

    assertThat(outcomes).extracting(Outcome::refusedByServer).containsExactly(byServer);
  }
}
