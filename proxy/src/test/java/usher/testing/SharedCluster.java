package usher.testing;

import java.util.concurrent.atomic.AtomicInteger;
import usher.lab.ControlPlane;
import usher.lab.Programs;

/**
 * One control plane for all the tests of a JVM, started on first use and ended with the JVM.
 *
 * <p>It has the Node authorizer, NodeRestriction, bootstrap tokens, and an audit log in its
 * workspace's {@code audit.log}. Work in a {@link #namespace} of your own. A test that stops the
 * server or changes what all tests rely on starts its own: {@code ControlPlane.with(programs())}.
 */
public final class SharedCluster {
  private static final AtomicInteger namespaces = new AtomicInteger();
  private static Programs programs;
  private static ControlPlane plane;

  private SharedCluster() {}

  public static synchronized Programs programs() {
    if (programs == null) {
      programs = Programs.locate(System.err::println);
    }
    return programs;
  }

  public static synchronized ControlPlane get() {
    if (plane == null) {
      plane = alike().start();
    }
    return plane;
  }

  /** For a second control plane with the same flags. */
  public static ControlPlane.Builder alike() {
    return ControlPlane.with(programs())
        .flag("authorization-mode", "Node,RBAC")
        .flag("enable-admission-plugins", "NodeRestriction")
        .flag("enable-bootstrap-token-auth", "true")
        .flag("kubelet-preferred-address-types", "InternalIP")
        .flag("audit-log-path", "audit.log")
        .flag("audit-policy-file", "audit-policy.yaml")
        .file(
            "audit-policy.yaml",
            """
                  apiVersion: audit.k8s.io/v1
                  kind: Policy
                  omitStages: [RequestReceived]
                  rules:
                    - {level: None, users: ["system:apiserver"]}
                    - {level: Metadata}
                  """);
  }

  /** Creates a namespace that no other test uses, and returns its name. */
  public static String namespace(String prefix) {
    String name = prefix + "-" + namespaces.incrementAndGet();
    get().admin().createNamespace(name);
    return name;
  }
}
