package usher.lab.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http2.DefaultHttp2Headers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AttemptTest {
  @ParameterizedTest
  @CsvSource({
    "429, text/plain; charset=utf-8, true",
    "429, application/json, false",
    "500, text/plain; charset=utf-8, false"
  })
  void onlyA429InPlainTextIsTheServersOwn(String status, String type, boolean byServer) {
    List<Attempt> outcomes = new ArrayList<>();
    Attempt attempt = new Attempt(Request.get("/version"), BodyReader.EVERYTHING, outcomes::add);

    attempt.onHeaders(new DefaultHttp2Headers().status(status).add("content-type", type));
    attempt.end(null);

    assertThat(outcomes).extracting(Attempt::refusedByServer).containsExactly(byServer);
  }
}
