package usher.core.override;

import java.util.List;
import java.util.Set;
import usher.core.request.RequestInfo;

/** One term of a selector: the key has one of the values, or none of them. */
record Requirement(Key key, boolean wanted, Set<String> values) {
  Requirement {
    values = Set.copyOf(values);
  }

  static Requirement is(Key key, String value) {
    return new Requirement(key, true, Set.of(value));
  }

  boolean matches(RuleInput subject) {
    RequestInfo request = subject.request();
    return switch (key) {
      case USER -> accepts(subject.user().name());
      case GROUP -> acceptsGroups(subject.user().groups());
      case USER_AGENT -> accepts(subject.product());
      case VERB -> accepts(request.verb());
      case API_GROUP -> accepts(request.apiGroup());
      case RESOURCE -> acceptsResource(request.resource(), request.subresource());
      case NAMESPACE -> accepts(request.namespace());
      case PAGED -> accepts(String.valueOf(subject.isPaged()));
    };
  }

  boolean accepts(String value) {
    return values.contains(value) == wanted;
  }

  /** The empty value stands for being in no group. */
  boolean acceptsGroups(List<String> groups) {
    for (String group : groups) {
      if (!group.isEmpty() && values.contains(group)) {
        return wanted;
      }
    }
    return (groups.isEmpty() && values.contains("")) == wanted;
  }

  /** {@code pods} takes in its subresources, and {@code pods/exec} is only that one. */
  boolean acceptsResource(String resource, String subresource) {
    boolean named =
        values.contains(resource)
            || (!subresource.isEmpty() && values.contains(resource + "/" + subresource));
    return named == wanted;
  }
}
