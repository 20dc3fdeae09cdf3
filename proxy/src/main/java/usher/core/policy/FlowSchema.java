package usher.core.policy;

import java.util.List;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/** A FlowSchema with its defaults filled in. */
public record FlowSchema(
    String name,
    int matchingPrecedence,
    String priorityLevel,
    Distinguisher distinguisher,
    List<Rule> rules) {

  /** What splits a schema's requests into flows. */
  public enum Distinguisher {
    NONE,
    BY_USER,
    BY_NAMESPACE
  }

  boolean matches(RequestInfo request, User user) {
    for (Rule rule : rules) {
      if (rule.appliesTo(user) && rule.covers(request)) {
        return true;
      }
    }
    return false;
  }

  String distinguish(RequestInfo request, User user) {
    return switch (distinguisher) {
      case NONE -> "";
      case BY_USER -> user.name();
      case BY_NAMESPACE -> request.namespace();
    };
  }

  /** Who, doing what. */
  public record Rule(
      List<Subject> subjects,
      List<ResourceRule> resourceRules,
      List<NonResourceRule> nonResourceRules) {
    private boolean appliesTo(User user) {
      for (Subject subject : subjects) {
        if (subject.matches(user)) {
          return true;
        }
      }
      return false;
    }

    private boolean covers(RequestInfo request) {
      for (RequestPattern pattern : request.resourceRequest() ? resourceRules : nonResourceRules) {
        if (pattern.matches(request)) {
          return true;
        }
      }
      return false;
    }
  }

  private interface RequestPattern {
    boolean matches(RequestInfo request);
  }

  /** Matches resource requests. */
  public record ResourceRule(
      List<String> verbs,
      List<String> apiGroups,
      List<String> resources,
      List<String> namespaces,
      boolean clusterScope)
      implements RequestPattern {
    @Override
    public boolean matches(RequestInfo request) {
      String resource =
          request.subresource().isEmpty()
              ? request.resource()
              : request.resource() + "/" + request.subresource();
      return allows(verbs, request.verb())
          && allows(apiGroups, request.apiGroup())
          && allows(resources, resource)
          && (request.namespace().isEmpty()
              ? clusterScope
              : allows(namespaces, request.namespace()));
    }
  }

  /** Matches other requests, by path or by a prefix of whole segments. */
  public record NonResourceRule(List<String> verbs, List<String> urls) implements RequestPattern {
    @Override
    public boolean matches(RequestInfo request) {
      return allows(verbs, request.verb())
          && urls.stream().anyMatch(url -> covers(url, request.path()));
    }

    private static boolean covers(String url, String path) {
      String prefix = url.endsWith("*") ? url.substring(0, url.length() - 1) : url;
      return url.equals("*")
          || url.equals(path)
          || path.startsWith(prefix.endsWith("/") ? prefix : prefix + "/");
    }
  }

  private static boolean allows(List<String> values, String value) {
    return (values.size() == 1 && values.get(0).equals("*")) || values.contains(value);
  }
}
