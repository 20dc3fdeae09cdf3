package usher.core.policy;

import static usher.core.policy.FlowSchema.Distinguisher.BY_NAMESPACE;
import static usher.core.policy.FlowSchema.Distinguisher.BY_USER;
import static usher.core.policy.FlowSchema.Distinguisher.NONE;

import java.util.List;
import usher.core.policy.FlowSchema.NonResourceRule;
import usher.core.policy.FlowSchema.ResourceRule;
import usher.core.policy.FlowSchema.Rule;
import usher.core.request.User;

/** The objects of a stock Kubernetes 1.34 server. */
final class BuiltInPolicy {
  private static final List<String> ANY = List.of("*");
  private static final List<Subject> EVERYONE =
      List.of(new Subject.Group(User.UNAUTHENTICATED), new Subject.Group(User.AUTHENTICATED));
  private static final Subject NODES = new Subject.Group("system:nodes");
  private static final Subject CONTROLLER_MANAGER =
      new Subject.Named("system:kube-controller-manager");
  private static final Subject SCHEDULER = new Subject.Named("system:kube-scheduler");
  private static final Subject SYSTEM_ACCOUNTS = new Subject.ServiceAccount("kube-system", "*");

  private static final Rule PROBES =
      new Rule(
          EVERYONE,
          List.of(),
          List.of(new NonResourceRule(List.of("get"), List.of("/healthz", "/readyz", "/livez"))));
  private static final Rule ELECTIONS =
      new Rule(
          List.of(CONTROLLER_MANAGER, SCHEDULER, SYSTEM_ACCOUNTS),
          List.of(leases(List.of("get", "create", "update"))),
          List.of());
  private static final Rule HEARTBEATS =
      new Rule(
          List.of(NODES),
          List.of(
              new ResourceRule(ANY, List.of(""), List.of("nodes", "nodes/status"), ANY, true),
              leases(ANY)),
          List.of());

  static final FlowSchema EXEMPT =
      new FlowSchema(
          "exempt", 1, "exempt", NONE, everything(List.of(new Subject.Group("system:masters"))));
  static final FlowSchema CATCH_ALL =
      new FlowSchema("catch-all", 10000, "catch-all", BY_USER, everything(EVERYONE));

  static final List<PriorityLevel> MANDATORY_LEVELS =
      List.of(
          new PriorityLevel("exempt", true, 0, 0, null, null),
          new PriorityLevel("catch-all", false, 5, 0, null, null));

  static final List<PriorityLevel> LEVELS =
      List.of(
          queuing("system", 30, 33, 64, 6),
          queuing("node-high", 40, 25, 64, 6),
          queuing("leader-election", 10, 0, 16, 4),
          queuing("workload-high", 40, 50, 128, 6),
          queuing("workload-low", 100, 90, 128, 6),
          queuing("global-default", 20, 50, 128, 6));

  static final List<FlowSchema> SCHEMAS =
      List.of(
          new FlowSchema("probes", 2, "exempt", NONE, List.of(PROBES)),
          new FlowSchema(
              "system-leader-election", 100, "leader-election", BY_USER, List.of(ELECTIONS)),
          new FlowSchema("system-node-high", 400, "node-high", BY_USER, List.of(HEARTBEATS)),
          new FlowSchema("system-nodes", 500, "system", BY_USER, everything(List.of(NODES))),
          highByNamespace("kube-controller-manager", 800, CONTROLLER_MANAGER),
          highByNamespace("kube-scheduler", 800, SCHEDULER),
          highByNamespace("kube-system-service-accounts", 900, SYSTEM_ACCOUNTS),
          new FlowSchema(
              "service-accounts",
              9000,
              "workload-low",
              BY_USER,
              everything(List.of(new Subject.Group("system:serviceaccounts")))),
          new FlowSchema("global-default", 9900, "global-default", BY_USER, everything(EVERYONE)));

  private BuiltInPolicy() {}

  private static PriorityLevel queuing(
      String name, int shares, int lendablePercent, int queues, int handSize) {
    return new PriorityLevel(
        name,
        false,
        shares,
        lendablePercent,
        null,
        new PriorityLevel.Queuing(queues, handSize, 50));
  }

  private static FlowSchema highByNamespace(String name, int precedence, Subject subject) {
    return new FlowSchema(
        name, precedence, "workload-high", BY_NAMESPACE, everything(List.of(subject)));
  }

  private static ResourceRule leases(List<String> verbs) {
    return new ResourceRule(verbs, List.of("coordination.k8s.io"), List.of("leases"), ANY, false);
  }

  private static List<Rule> everything(List<Subject> subjects) {
    return List.of(
        new Rule(
            subjects,
            List.of(new ResourceRule(ANY, ANY, ANY, ANY, true)),
            List.of(new NonResourceRule(ANY, ANY))));
  }
}
