package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import usher.lab.UsherProcess;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.testing.Command;
import usher.testing.Who;

/** A webhook on every CREATE that never answers. Reviews pass through it, and reads do not. */
class HangingWebhookIT {
  private static final String HOOK =
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/hang";

  @Test
  void aNewTokenReadsAndOperatorsAreToldWhyRulesMissIt() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        UsherProcess usher = new UsherProcess(PLANE, Jar.command(), "")) {
      ADMIN.apply(
          HOOK,
          """
          apiVersion: admissionregistration.k8s.io/v1
          kind: ValidatingWebhookConfiguration
          metadata: {name: hang}
          webhooks:
          - name: hang.usher.test
            clientConfig: {url: "https://127.0.0.1:%d/"}
            rules: [{operations: [CREATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]
            failurePolicy: Ignore
            sideEffects: None
            timeoutSeconds: 30
            admissionReviewVersions: [v1]
          """
              .formatted(silent.getLocalPort()));
      try (Peer direct = Who.connect(PLANE, PLANE.url(), null);
          Peer client = Who.connect(PLANE, usher.url(), null)) {
        silent.setSoTimeout(100);
        eventually()
            .ignoreExceptions()
            .until(
                () -> Who.ask(direct, Who.bearer(PLANE, "bob")) != null && silent.accept() != null);

        // Its wait limit is 2 s, and the review takes 30.
        Call read =
            client.get("/api/v1/namespaces/default?timeout=8s", Who.bearer(PLANE, "mallory"));

        assertThat(read.status()).isEqualTo(200);
        assertThat(usher.admin().text("/metrics"))
            .containsPattern("usher_unreviewed_requests_total [1-9]");
        assertThat(usher.admin().text("/v1/status")).contains("cannot match");
        assertThat(
                Command.run(
                        Jar.usher("override", "list", "--config", usher.config().toString()),
                        new byte[0])
                    .err())
            .contains("webhook", "cannot match");
      } finally {
        ADMIN.delete(HOOK);
      }
    }
  }
}
