package usher.testing;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import usher.lab.ControlPlane;
import usher.lab.Programs;

/**
 * One control plane for all the tests of a JVM, started on first use and ended with the JVM.
 *
 * <p>It has the Node authorizer, NodeRestriction, bootstrap tokens, and an audit log in its
 * workspace's {@code audit.log}. Work in a {@link #namespace} of your own. A test that stops the
 * server or changes what all tests rely on starts its own: see {@link Planes}.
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
      plane = startAlike();
    }
    return plane;
  }

  /** A second control plane with the same flags, and these too. */
  public static ControlPlane startAlike(String... more) {
    Stream<String> flags =
        Stream.of(
            "--authorization-mode=Node,RBAC",
            "--enable-admission-plugins=NodeRestriction",
            "--enable-bootstrap-token-auth=true",
            "--kubelet-preferred-address-types=InternalIP",
            "--audit-log-path=audit.log",
            "--audit-policy-file=audit-policy.yaml");
    ControlPlane alike =
        Planes.prepare(Stream.concat(flags, Stream.of(more)).toArray(String[]::new));
    alike
        .workspace()
        .write(
            "audit-policy.yaml",
            """
            apiVersion: audit.k8s.io/v1
            kind: Policy
            omitStages: [RequestReceived]
            rules:
              - {level: None, users: ["system:apiserver"]}
              - {level: Metadata}
            """);
    return Planes.start(alike);
  }

  /** Creates a namespace that no other test uses, and returns its name. */
  public static String namespace(String prefix) {
    String name = prefix + "-" + namespaces.incrementAndGet();
    get().admin().createNamespace(name);
    return name;
  }
}
