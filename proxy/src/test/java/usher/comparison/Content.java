package usher.comparison;

import static java.nio.charset.StandardCharsets.UTF_8;

/** What both backends serve. */
final class Content {
  static final String OBJECT_PATH = "/api/v1/namespaces/shop/configmaps/settings";
  static final String LIST_PATH = "/api/v1/namespaces/shop/pods";
  static final String REVIEW_PATH = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  static final String[] HEALTH_PATHS = {"/livez/ping", "/readyz"};

  static final byte[] OBJECT = padded("{\"kind\":\"ConfigMap\",\"data\":\"", "\"}\n", 2 << 10);
  static final byte[] LIST = padded("{\"kind\":\"PodList\",\"items\":\"", "\"}\n", 4 << 20);
  static final byte[] EVENT = padded("{\"type\":\"MODIFIED\",\"object\":\"", "\"}\n", 2 << 10);

  private Content() {}

  static byte[] review(String user) {
    return """
    {"kind":"SelfSubjectReview","apiVersion":"authentication.k8s.io/v1","status":\
    {"userInfo":{"username":"%s","groups":["tenants","system:authenticated"]}}}"""
        .formatted(user)
        .getBytes(UTF_8);
  }

  private static byte[] padded(String start, String end, int bytes) {
    return (start + "x".repeat(bytes - start.length() - end.length()) + end).getBytes(UTF_8);
  }
}
