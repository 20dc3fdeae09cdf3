package usher.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.KeyPair;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;

/** A CertificateSigningRequest for a serving certificate. The key never leaves this process. */
final class SigningRequest {
  private static final String REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

  /** The one built-in signer of serving certificates, which signs only for nodes. */
  private static final String KUBELET_SERVING = "kubernetes.io/kubelet-serving";

  private static final Duration TIMEOUT = Duration.ofMinutes(10);
  private static final Duration POLL = Duration.ofMillis(500);

  private final Calls calls;
  private final KeyPair keys = CertificateAuthority.newKeys();
  private final String signer;
  private final String name;

  /** Creates it in the cluster. */
  SigningRequest(Calls calls, String signer, List<String> hosts, Duration life) throws IOException {
    this.calls = calls;
    this.signer = signer;
    var subject =
        signer.equals(KUBELET_SERVING)
            ? CertificateAuthority.subject("system:node:usher", "system:nodes")
            : CertificateAuthority.subject("usher");
    String request = CertificateAuthority.request(keys, subject, hosts);
    Map<String, Object> spec =
        Map.of(
            "signerName", signer,
            "request", Base64.getEncoder().encodeToString(request.getBytes(UTF_8)),
            "expirationSeconds", life.toSeconds(),
            "usages", List.of("digital signature", "key encipherment", "server auth"));
    Map<String, Object> object = Map.of("metadata", Map.of("generateName", "usher-"), "spec", spec);
    this.name = calls.send("POST", REQUESTS, object).at("/metadata/name").asString();
  }

  String name() {
    return name;
  }

  void approve() throws IOException {
    ObjectNode object = calls.send("GET", REQUESTS + "/" + name, null).asObject();
    object
        .withObject("status")
        .withArray("conditions")
        .addObject()
        .put("type", "Approved")
        .put("status", "True")
        .put("reason", "UsherCertificate");
    calls.send("PUT", REQUESTS + "/" + name + "/approval", object);
  }

  CertifiedKey awaitResult() throws IOException, InterruptedException {
    for (long polls = TIMEOUT.dividedBy(POLL); polls > 0; polls--) {
      CertifiedKey issued = result();
      if (issued != null) {
        return issued;
      }
      Thread.sleep(POLL.toMillis());
    }
    throw new IOException(
        "%s was not signed in %d minutes; does %s exist?"
            .formatted(name, TIMEOUT.toMinutes(), signer));
  }

  /** Null until it has been signed. Fails if it never will be. */
  private @Nullable CertifiedKey result() throws IOException {
    JsonNode status = calls.send("GET", REQUESTS + "/" + name, null).path("status");
    for (JsonNode condition : status.path("conditions")) {
      String type = condition.path("type").asString("");
      if (type.equals("Denied") || type.equals("Failed")) {
        throw new IOException(
            "the request %s ended as %s: %s"
                .formatted(name, type, condition.path("message").asString("no reason given")));
      }
    }
    String encoded = status.path("certificate").asString("");
    return encoded.isEmpty()
        ? null
        : Pem.certifiedKey(
            new String(Base64.getDecoder().decode(encoded), UTF_8), Pem.encode(keys.getPrivate()));
  }
}
