package usher.lab.storm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import tools.jackson.databind.json.JsonMapper;
import usher.files.credentials.Pem;
import usher.lab.ControlPlane;
import usher.lab.Ports;
import usher.lab.load.StandIn;

/** A validating webhook for the storm's ConfigMaps. It allows everything, after half a second. */
final class Webhook implements AutoCloseable {
  private static final int DELAY_MILLIS = 500;
  private static final String CONFIGURATION =
      """
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: slow}
      webhooks:
        - name: slow.lab.test
          admissionReviewVersions: [v1]
          sideEffects: None
          clientConfig: {url: "%s", caBundle: "%s"}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: storm}}
          rules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
      """;
  private static final String ALLOWED =
      """
      {"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"%s","allowed":true}}""";

  private final StandIn server;

  /** {@code lookUp} is what it does first, for each write. */
  Webhook(ControlPlane plane, Supplier<CompletableFuture<?>> lookUp) {
    URI url = Ports.freeUrl("https");
    server =
        new StandIn(
            url.getPort(),
            plane.pki().load("server"),
            (request, body) -> {
              String uid = JsonMapper.shared().readTree(body).at("/request/uid").asString();
              return lookUp
                  .get()
                  .thenApplyAsync(
                      found -> new StandIn.Answer("200", ALLOWED.formatted(uid)),
                      CompletableFuture.delayedExecutor(
                          DELAY_MILLIS, TimeUnit.MILLISECONDS, Runnable::run));
            });
    String authority = Pem.encode(List.of(plane.pki().authority().certificate()));
    plane
        .admin()
        .create(
            "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
            CONFIGURATION.formatted(
                url, Base64.getEncoder().encodeToString(authority.getBytes(UTF_8))));
  }

  @Override
  public void close() {
    server.close();
  }
}
