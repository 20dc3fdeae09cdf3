package usher.e2e;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;

/** A Pod's program: it is given no settings, and prints whom the server takes it for. */
final class InClusterClient {
  private InClusterClient() {}

  public static void main(String[] args) {
    try (KubernetesClient client = new KubernetesClientBuilder().build()) {
      String review =
          "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}";
      System.out.println(
          client.raw("/apis/authentication.k8s.io/v1/selfsubjectreviews", "POST", review));
    }
    System.exit(0);
  }
}
