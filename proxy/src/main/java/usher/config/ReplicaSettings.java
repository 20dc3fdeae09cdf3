package usher.config;

import usher.core.request.DnsNames;
import usher.files.BadInputException;
import usher.files.Node;

/**
 * How replicas find one another.
 *
 * @param namespace where they keep their Leases; empty for a single replica
 */
public record ReplicaSettings(String namespace) {
  static ReplicaSettings read(Node replicas) throws BadInputException {
    Node namespace = replicas.withKeys("namespace").get("namespace");
    if (!namespace.text().isEmpty() && !DnsNames.isLabel(namespace.text())) {
      throw namespace.problem("expected the name of a namespace, not " + namespace.quoted());
    }
    return new ReplicaSettings(namespace.text());
  }

  public boolean isEnabled() {
    return !namespace.isEmpty();
  }
}
