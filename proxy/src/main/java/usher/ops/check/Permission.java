package usher.ops.check;

import java.util.ArrayList;
import java.util.List;
import usher.config.Settings;
import usher.core.override.Rule;
import usher.core.request.User;
import usher.proxy.identity.ResourceAttributes;

/**
 * Something that usher's own credentials must be allowed.
 *
 * @param without what goes wrong if they are not
 */
record Permission(ResourceAttributes attributes, boolean essential, String without) {
  static List<Permission> neededFor(Settings settings) {
    List<Permission> needed = new ArrayList<>();
    boolean ownCa = settings.listen().clientCa() != null;
    for (String verb : List.of("list", "watch")) {
      boolean list = verb.equals("list");
      String polls = "usher has to poll for changes";
      if (settings.flowControl().policy().isEmpty()) {
        String without = list ? "usher cannot follow the cluster's policy" : polls;
        for (String resource : List.of("flowschemas", "prioritylevelconfigurations")) {
          var policy = ResourceAttributes.of(verb, "flowcontrol.apiserver.k8s.io", resource);
          needed.add(new Permission(policy, list, without));
        }
      }
      var configMap =
          ResourceAttributes.of(verb, "", "configmaps")
              .on("kube-system", "extension-apiserver-authentication");
      String unread =
          ownCa ? "listen.clientCA goes unchecked" : "callers with a certificate get 429";
      needed.add(new Permission(configMap, list && !ownCa, list ? unread : polls));
    }
    if (settings.frontProxy() == null) {
      needed.addAll(toImpersonate());
    }
    if (settings.replicas().isEnabled()) {
      needed.addAll(toReplicate(settings.replicas().namespace()));
    }
    return needed;
  }

  private static List<Permission> toImpersonate() {
    String refused = "callers with a certificate get 403";
    String group = "authentication.k8s.io";
    return List.of(
        essential("impersonate", "", "users", refused),
        essential("impersonate", "", "groups", refused),
        new Permission(
            ResourceAttributes.of("impersonate", "", "serviceaccounts"),
            false,
            "callers with a certificate cannot use kubectl --as for a service account"),
        essential("impersonate", group, "uids", refused),
        essential("impersonate", group, "userextras/" + User.CREDENTIAL_ID, refused),
        essential(
            "create",
            "authorization.k8s.io",
            "subjectaccessreviews",
            "kubectl --as fails for callers with a certificate"));
  }

  private static List<Permission> toReplicate(String namespace) {
    List<Permission> needed = new ArrayList<>();
    for (String verb : List.of("list", "create", "patch", "delete")) {
      var leases = ResourceAttributes.of(verb, "coordination.k8s.io", "leases").on(namespace, "");
      needed.add(new Permission(leases, true, "replicas cannot share the server"));
    }
    String without = "replicas cannot share Overrides";
    for (String verb : List.of("get", "list", "watch", "create", "update", "delete")) {
      needed.add(essential(verb, Rule.API_GROUP, "overrides", without));
    }
    needed.add(essential("update", Rule.API_GROUP, "overrides/status", without));
    return needed;
  }

  private static Permission essential(String verb, String group, String resource, String without) {
    return new Permission(ResourceAttributes.of(verb, group, resource), true, without);
  }

  String describe() {
    String object = " " + attributes.namespace() + "/" + attributes.name();
    return attributes.verb()
        + " "
        + attributes.fullResource()
        + (attributes.name().isEmpty() ? "" : object);
  }

  /** The rule that grants it. */
  String remedy() {
    return "Bind usher's user to a %s with {apiGroups: [\"%s\"], resources: [%s],%s verbs: [%s]}."
        .formatted(
            attributes.namespace().isEmpty() ? "ClusterRole" : "Role in " + attributes.namespace(),
            attributes.group(),
            attributes.fullResource(),
            attributes.name().isEmpty() ? "" : " resourceNames: [" + attributes.name() + "],",
            attributes.verb());
  }
}
