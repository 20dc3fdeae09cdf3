package usher.proxy.identity;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import usher.core.request.User;

/** The bodies of the reviews that usher asks for, and of their answers. */
public final class Reviews {
  public static final String SELF = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  public static final String SELF_BODY =
      "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}";
  static final String ACCESS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";

  private static final JsonMapper JSON = JsonMapper.shared();

  private Reviews() {}

  /** Loads the JSON library, which would otherwise stall an event loop at the first review. */
  static void warmUp() {
    user(accessBody(User.ANONYMOUS, ResourceAttributes.of("", "", "")));
  }

  static boolean isAnonymous(User user) {
    return user.name().equals(User.ANONYMOUS.name())
        || user.groups().contains(User.UNAUTHENTICATED);
  }

  /** Returns null if the answer names nobody. */
  public static @Nullable User user(String selfReview) {
    JsonNode info = JSON.readTree(selfReview).path("status").path("userInfo");
    String name = info.path("username").asString("");
    Map<String, List<String>> extra = new HashMap<>();
    info.path("extra").properties().forEach(e -> extra.put(e.getKey(), strings(e.getValue())));
    return name.isEmpty()
        ? null
        : new User(name, info.path("uid").asString(""), strings(info.path("groups")), extra);
  }

  /** Whether an error is in the API server's own form, and so not that of a proxy before it. */
  public static boolean isStatus(String body) {
    try {
      return JSON.readTree(body).path("kind").asString("").equals("Status");
    } catch (JacksonException notJson) {
      return false;
    }
  }

  static String accessBody(User caller, ResourceAttributes permission) {
    ObjectNode review = JSON.createObjectNode();
    review.put("apiVersion", "authorization.k8s.io/v1").put("kind", "SubjectAccessReview");
    ObjectNode spec = review.putObject("spec").put("user", caller.name()).put("uid", caller.uid());
    caller.groups().forEach(spec.putArray("groups")::add);
    ObjectNode extra = spec.putObject("extra");
    caller.extra().forEach((key, values) -> values.forEach(extra.putArray(key)::add));
    spec.putObject("resourceAttributes")
        .put("verb", permission.verb())
        .put("group", permission.group())
        .put("version", permission.group().isEmpty() ? "" : "v1")
        .put("resource", permission.resource())
        .put("subresource", permission.subresource())
        .put("namespace", permission.namespace())
        .put("name", permission.name());
    return JSON.writeValueAsString(review);
  }

  static boolean isAllowed(String accessReview) {
    return JSON.readTree(accessReview).path("status").path("allowed").booleanValue(false);
  }

  private static List<String> strings(JsonNode array) {
    return array.valueStream().map(each -> each.asString("")).toList();
  }
}
