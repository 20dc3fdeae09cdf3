package usher.config;

import usher.files.BadInputException;
import usher.files.Node;

/**
 * How replicas find one another.
 *
 * @param namespace where they keep their Leases; empty for a single replica
 */
public record ReplicaSettings(String namespace) {
  static ReplicaSettings read(Node replicas) throws BadInputException {
    return new ReplicaSettings(replicas.withKeys("namespace").get("namespace").text());
  }
}
