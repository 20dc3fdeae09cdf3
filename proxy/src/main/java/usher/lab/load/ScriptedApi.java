package usher.lab.load;

import io.netty.handler.codec.http2.Http2Headers;
import java.util.Collections;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import usher.lab.load.StandIn.Answer;

/**
 * An API server that the local one cannot be: a far one, or a large one. It knows whose each token
 * is, and has no policy, client CA or metrics to offer.
 */
public final class ScriptedApi implements StandIn.Script {
  /** A list with this selector takes that many milliseconds of a core. */
  public static final String WORK = "labelSelector=millis%3D";

  private static final int CORES = 64;
  private static final String OBJECT =
      "{\"kind\":\"ConfigMap\",\"apiVersion\":\"v1\",\"metadata\":{\"name\":\"small\"}}";
  private static final String LIST = "{\"items\":[" + (OBJECT + ",").repeat(1500) + OBJECT + "]}";
  private static final String NOT_FOUND =
      "{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"reason\":\"NotFound\",\"code\":404}";
  private static final String REVIEW =
      """
      {"kind":"SelfSubjectReview","apiVersion":"authentication.k8s.io/v1","status":\
      {"userInfo":{"username":"%s","groups":["tenants","system:authenticated"]}}}""";

  private final Map<String, String> usersByToken;
  private final int millis;
  private final int jitterMillis;
  private final Random random = new Random(1);
  private final Queue<Long> coresFreeAt =
      new PriorityQueue<>(Collections.nCopies(CORES, System.nanoTime()));

  /** Everything takes {@code millis}, with {@code jitterMillis} as its standard deviation. */
  public ScriptedApi(Map<String, String> usersByToken, int millis, int jitterMillis) {
    this.usersByToken = Map.copyOf(usersByToken);
    this.millis = millis;
    this.jitterMillis = jitterMillis;
  }

  @Override
  public CompletableFuture<Answer> answer(Http2Headers request, String body) {
    String target = request.path().toString();
    long nanos = (long) (1e6 * Math.max(0, millis + jitterMillis * random.nextGaussian()));
    if (target.contains(WORK)) {
      long work =
          1_000_000 * Long.parseLong(target.substring(target.indexOf(WORK) + WORK.length()));
      long now = System.nanoTime();
      long done = Math.max(now, coresFreeAt.remove()) + work;
      coresFreeAt.add(done);
      nanos += done - now;
    }
    return new CompletableFuture<Answer>()
        .completeOnTimeout(content(request, target), nanos, TimeUnit.NANOSECONDS);
  }

  private Answer content(Http2Headers request, String target) {
    if (target.contains("/selfsubjectreviews")) {
      String token = request.get("authorization", "").toString().replace("Bearer ", "");
      return new Answer("201", REVIEW.formatted(usersByToken.getOrDefault(token, "admin")));
    } else if (target.startsWith("/apis/") || target.contains("/kube-system/")) {
      return new Answer("404", NOT_FOUND);
    }
    return new Answer("200", target.endsWith("/configmaps") ? LIST : OBJECT);
  }
}
