package usher.config;

import java.util.ArrayList;
import java.util.List;
import usher.core.policy.FlowSchema;
import usher.core.policy.FlowSchema.Distinguisher;
import usher.core.policy.Subject;
import usher.core.request.DnsNames;
import usher.files.BadInputException;
import usher.files.Node;

/**
 * Reads a FlowSchema with the API server's defaults. One from a file gets the server's checks too.
 * One from the cluster has passed them, and may hold verbs or kinds of subject from a later
 * release.
 */
public final class FlowSchemaReader {
  private static final String[] VERBS = {
    "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "proxy", "*"
  };

  private static final String[] SUBJECT_KINDS = {"User", "Group", "ServiceAccount"};

  private FlowSchemaReader() {}

  public static FlowSchema read(Node object) throws BadInputException {
    String name = objectName(object.get("metadata").get("name"));
    Node spec = object.get("spec").required();
    spec.withKeys(
        "priorityLevelConfiguration", "matchingPrecedence", "distinguisherMethod", "rules");
    int precedence = spec.get("matchingPrecedence").integer(0, 0, 10_000);
    spec.get("matchingPrecedence")
        .check(precedence != 1 || name.equals("exempt"), "1 is only for the schema named exempt");
    List<FlowSchema.Rule> rules = new ArrayList<>();
    for (Node rule : spec.get("rules").items()) {
      rules.add(rule(rule));
    }
    return new FlowSchema(
        name,
        precedence == 0 ? 1000 : precedence,
        objectName(spec.get("priorityLevelConfiguration").withKeys("name").get("name")),
        distinguisher(spec.get("distinguisherMethod")),
        List.copyOf(rules));
  }

  static String objectName(Node name) throws BadInputException {
    name.check(
        DnsNames.isSubdomain(name.requiredText()),
        name.quoted() + " is no valid name: use lower-case letters, digits, - and .");
    return name.text();
  }

  private static Distinguisher distinguisher(Node method) throws BadInputException {
    if (!method.isPresent()) {
      return Distinguisher.NONE;
    }
    return method.withKeys("type").get("type").oneOf("ByUser", "ByNamespace").equals("ByUser")
        ? Distinguisher.BY_USER
        : Distinguisher.BY_NAMESPACE;
  }

  private static FlowSchema.Rule rule(Node rule) throws BadInputException {
    rule.withKeys("subjects", "resourceRules", "nonResourceRules");
    List<Subject> subjects = new ArrayList<>();
    for (Node subject : rule.get("subjects").items()) {
      if (subject.isWritten() || List.of(SUBJECT_KINDS).contains(subject.get("kind").text())) {
        subjects.add(subject(subject));
      }
    }
    List<FlowSchema.ResourceRule> resources = new ArrayList<>();
    for (Node resource : rule.get("resourceRules").items()) {
      resources.add(resourceRule(resource));
    }
    List<FlowSchema.NonResourceRule> others = new ArrayList<>();
    for (Node other : rule.get("nonResourceRules").items()) {
      others.add(nonResourceRule(other));
    }
    rule.get("subjects").check(!subjects.isEmpty(), "needs at least one subject");
    rule.check(
        !resources.isEmpty() || !others.isEmpty(), "needs resourceRules or nonResourceRules");
    return new FlowSchema.Rule(List.copyOf(subjects), List.copyOf(resources), List.copyOf(others));
  }

  private static Subject subject(Node subject) throws BadInputException {
    subject.withKeys("kind", "user", "group", "serviceAccount");
    String kind = subject.get("kind").oneOf(SUBJECT_KINDS);
    String fitting = Character.toLowerCase(kind.charAt(0)) + kind.substring(1);
    for (String member : List.of("user", "group", "serviceAccount")) {
      Node given = subject.get(member);
      given.check(
          member.equals(fitting) || !given.isPresent(), "not allowed in a subject of kind " + kind);
    }
    Node who = subject.get(fitting).required();
    if (kind.equals("ServiceAccount")) {
      Node name = who.withKeys("namespace", "name").get("name");
      return new Subject.ServiceAccount(
          namespace(who.get("namespace")), name.text().equals("*") ? "*" : objectName(name));
    }
    String name = who.withKeys("name").get("name").requiredText();
    return kind.equals("User") ? new Subject.Named(name) : new Subject.Group(name);
  }

  private static FlowSchema.ResourceRule resourceRule(Node rule) throws BadInputException {
    rule.withKeys("verbs", "apiGroups", "resources", "namespaces", "clusterScope");
    Node namespaces = rule.get("namespaces");
    boolean clusterScope = rule.get("clusterScope").flag();
    rule.check(
        clusterScope || !namespaces.items().isEmpty(), "needs namespaces, or clusterScope: true");
    for (Node namespace : namespaces.items()) {
      if (!namespace.text().equals("*")) {
        namespace(namespace);
      }
    }
    return new FlowSchema.ResourceRule(
        verbs(rule),
        values(rule.get("apiGroups")),
        values(rule.get("resources")),
        namespaces.items().isEmpty() ? List.of() : values(namespaces),
        clusterScope);
  }

  private static FlowSchema.NonResourceRule nonResourceRule(Node rule) throws BadInputException {
    Node urls = rule.withKeys("verbs", "nonResourceURLs").get("nonResourceURLs");
    for (Node url : urls.items()) {
      url.check(
          url.text().matches("\\*|(?!.*//)(/\\*|/[^ *]*(/\\*)?)"),
          "expected * or a path such as /healthz or /healthz/*, not " + url.quoted());
    }
    return new FlowSchema.NonResourceRule(verbs(rule), values(urls));
  }

  private static List<String> verbs(Node rule) throws BadInputException {
    for (Node verb : rule.get("verbs").items()) {
      if (verb.isWritten()) {
        verb.oneOf(VERBS);
      }
    }
    return values(rule.get("verbs"));
  }

  private static List<String> values(Node list) throws BadInputException {
    List<String> values = list.texts();
    list.check(!values.isEmpty(), "needs at least one value");
    list.check(values.size() == 1 || !values.contains("*"), "* must stand alone");
    return values;
  }

  private static String namespace(Node name) throws BadInputException {
    name.check(
        DnsNames.isLabel(name.requiredText()),
        name.quoted() + " is no valid namespace: use lower-case letters, digits and -");
    return name.text();
  }
}
