package usher.ops.check;

import java.util.ArrayList;
import java.util.List;
import usher.config.Settings;
import usher.core.override.Rule;
import usher.core.request.User;

/**
 * Something that usher's own credentials must be allowed, named as in an access review.
 *
 * @param without what goes wrong if they are not
 */
record Permission(
    String verb,
    String group,
    String resource,
    String subresource,
    String namespace,
    String name,
    boolean essential,
    String without) {

  static List<Permission> neededFor(Settings settings) {
    List<Permission> needed = new ArrayList<>();
    boolean ownCa = settings.listen().clientCa() != null;
    for (String verb : List.of("list", "watch")) {
      boolean list = verb.equals("list");
      String polls = "usher has to poll for changes";
      if (settings.flowControl().policy().isEmpty()) {
        String without = list ? "usher cannot follow the cluster's policy" : polls;
        for (String resource : List.of("flowschemas", "prioritylevelconfigurations")) {
          needed.add(
              new Permission(
                  verb, "flowcontrol.apiserver.k8s.io", resource, "", "", "", list, without));
        }
      }
      String unread =
          ownCa ? "listen.clientCA goes unchecked" : "callers with a certificate get 429";
      needed.add(
          new Permission(
              verb,
              "",
              "configmaps",
              "",
              "kube-system",
              "extension-apiserver-authentication",
              list && !ownCa,
              list ? unread : polls));
    }
    if (settings.frontProxy() == null) {
      needed.add(toImpersonate("", "users", ""));
      needed.add(toImpersonate("", "groups", ""));
      needed.add(
          new Permission(
              "impersonate",
              "",
              "serviceaccounts",
              "",
              "",
              "",
              false,
              "callers with a certificate cannot use kubectl --as for a service account"));
      needed.add(toImpersonate("authentication.k8s.io", "uids", ""));
      needed.add(toImpersonate("authentication.k8s.io", "userextras", User.CREDENTIAL_ID));
      needed.add(
          new Permission(
              "create",
              "authorization.k8s.io",
              "subjectaccessreviews",
              "",
              "",
              "",
              true,
              "kubectl --as fails for callers with a certificate"));
    }
    if (settings.replicas().isEnabled()) {
      needed.addAll(toReplicate(settings.replicas().namespace()));
    }
    return needed;
  }

  private static List<Permission> toReplicate(String namespace) {
    List<Permission> needed = new ArrayList<>();
    for (String verb : List.of("list", "create", "patch", "delete")) {
      needed.add(
          new Permission(
              verb,
              "coordination.k8s.io",
              "leases",
              "",
              namespace,
              "",
              true,
              "replicas cannot share the server"));
    }
    String without = "replicas cannot share Overrides";
    for (String verb : List.of("get", "list", "watch", "create", "update", "delete")) {
      needed.add(new Permission(verb, Rule.API_GROUP, "overrides", "", "", "", true, without));
    }
    needed.add(
        new Permission("update", Rule.API_GROUP, "overrides", "status", "", "", true, without));
    return needed;
  }

  String describe() {
    return verb + " " + fullResource() + (name.isEmpty() ? "" : " " + namespace + "/" + name);
  }

  /** The rule that grants it. */
  String remedy() {
    return "Bind usher's user to a %s with {apiGroups: [\"%s\"], resources: [%s],%s verbs: [%s]}."
        .formatted(
            namespace.isEmpty() ? "ClusterRole" : "Role in " + namespace,
            group,
            fullResource(),
            name.isEmpty() ? "" : " resourceNames: [" + name + "],",
            verb);
  }

  private String fullResource() {
    return subresource.isEmpty() ? resource : resource + "/" + subresource;
  }

  private static Permission toImpersonate(String group, String resource, String subresource) {
    return new Permission(
        "impersonate",
        group,
        resource,
        subresource,
        "",
        "",
        true,
        "callers with a certificate get 403");
  }
}
