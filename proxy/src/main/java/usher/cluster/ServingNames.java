package usher.cluster;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The names by which Pods reach usher, which its serving certificate must therefore have. */
public final class ServingNames {
  public static final String USUAL_NAMESPACE = "usher-system";

  /** For usher as the endpoints of the {@code kubernetes} Service, besides that one's addresses. */
  public static final List<String> OF_KUBERNETES =
      List.of(
          "kubernetes",
          "kubernetes.default",
          "kubernetes.default.svc",
          "kubernetes.default.svc.cluster.local");

  private ServingNames() {}

  /** For a workload that is pointed at usher's own Service. */
  public static List<String> ofUsher(String namespace) {
    return List.of("usher." + namespace + ".svc", "usher." + namespace + ".svc.cluster.local");
  }

  /** What Pods have in {@code KUBERNETES_SERVICE_HOST}. */
  public static List<String> serviceAddresses(Calls calls) throws IOException {
    JsonNode service = calls.send("GET", "/api/v1/namespaces/default/services/kubernetes", null);
    List<String> addresses = new ArrayList<>();
    service.at("/spec/clusterIPs").forEach(address -> addresses.add(address.asString()));
    return addresses;
  }
}
