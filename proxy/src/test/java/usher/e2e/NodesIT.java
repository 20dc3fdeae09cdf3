package usher.e2e;

import static java.net.http.HttpClient.Version.HTTP_1_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.ADMIN;
import static usher.e2e.Cluster.PLANE;
import static usher.e2e.Cluster.eventually;

import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.Map;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.lab.Api;
import usher.lab.Child;
import usher.testing.Command;
import usher.testing.Kubectl;

/**
 * A node's life, under the Node authorizer and NodeRestriction. kubectl makes the kubelet's calls,
 * and the real controller manager approves and signs its certificates, all through usher.
 */
class NodesIT {
  private static final String TOKEN_ID = "abcdef";
  private static final String TOKEN_SECRET = "0123456789abcdef";
  private static final String CLUSTER_INFO =
      "/api/v1/namespaces/kube-public/configmaps/cluster-info";
  private static final String CSR_ROLE = "system:certificates.k8s.io:certificatesigningrequests:";

  /** What kubeadm sets up. */
  @BeforeAll
  static void allowJoining() {
    Kubectl admin = new Kubectl(PLANE.kubeconfig("admin"));
    admin.ok(
        "create",
        "-n=kube-public",
        "configmap",
        "cluster-info",
        "--from-literal=kubeconfig=public");
    admin.ok("create", "-n=kube-public", "role", "info", "--verb=get", "--resource=configmaps");
    admin.ok(
        "create",
        "-n=kube-public",
        "rolebinding",
        "info",
        "--role=info",
        "--user=system:anonymous");
    Map.of(
            "system:node-bootstrapper",
            "system:bootstrappers",
            CSR_ROLE + "nodeclient",
            "system:bootstrappers",
            CSR_ROLE + "selfnodeclient",
            "system:nodes")
        .forEach(
            (role, group) ->
                admin.ok(
                    "create",
                    "clusterrolebinding",
                    "join:" + role,
                    "--clusterrole=" + role,
                    "--group=" + group));
    ADMIN.create(
        "/api/v1/namespaces/kube-system/secrets",
        """
        metadata: {name: bootstrap-token-%s}
        type: bootstrap.kubernetes.io/token
        stringData: {token-id: %s, token-secret: "%s", usage-bootstrap-authentication: "true"}
        """
            .formatted(TOKEN_ID, TOKEN_ID, TOKEN_SECRET));
    Api bootstrapper = new Api(ADMIN.client(), PLANE.url(), TOKEN_ID + "." + TOKEN_SECRET);
    eventually()
        .until(
            () -> bootstrapper.answers("/apis/certificates.k8s.io/v1/certificatesigningrequests"));
  }

  @ParameterizedTest
  @EnumSource
  void aNodeJoinsBeatsAndRotatesItsCertificate(Mode mode) throws Exception {
    String node = Cluster.uniqueName("node");
    Api anonymous = PLANE.pki().anonymous(mode.url());
    assertThat(anonymous.send(anonymous.request(CLUSTER_INFO).version(HTTP_1_1)).body())
        .contains("{\"kubeconfig\":\"public\"}");
    assertThat(anonymous.send(anonymous.request("/api/v1/nodes").version(HTTP_1_1)).statusCode())
        .isEqualTo(403);

    try (Child unused =
        Components.controllerManager(
            mode,
            "--leader-elect=false",
            "--controllers=csrapproving,csrsigning",
            "--cluster-signing-cert-file=ca.crt",
            "--cluster-signing-key-file=ca.key")) {
      Kubectl bootstrap =
          new Kubectl(
              PLANE
                  .pki()
                  .kubeconfig(mode.url(), "bootstrap", "token: " + TOKEN_ID + "." + TOKEN_SECRET));
      Kubectl kubelet = requestCertificate(mode, bootstrap, node);
      create(kubelet, "apiVersion: v1\nkind: Node\nmetadata: {name: " + node + "}").succeeded();
      create(kubelet, lease(node)).succeeded();
      beat(kubelet, node, "2030-01-01T00:00:00");

      assertThat(create(kubelet, lease("another-node")).err())
          .contains("can only access node lease with the same name");
      assertThat(
              kubelet
                  .run("label", "node", node, "node-restriction.kubernetes.io/trusted=yes")
                  .err())
          .contains("is not allowed to modify labels");
      assertThat(
              kubelet.run("get", "-n=kube-system", "secret", "bootstrap-token-" + TOKEN_ID).err())
          .contains("no relationship found between node '" + node + "' and this object");

      Kubectl rotated = requestCertificate(mode, kubelet, node);
      beat(rotated, node, "2030-01-01T00:00:10");
      assertThat(rotated.ok("auth", "whoami"))
          .contains("system:node:" + node, "system:nodes")
          .isNotEqualTo(kubelet.ok("auth", "whoami"));
    }
    ADMIN.delete("/api/v1/nodes/" + node);
  }

  /** Returns kubectl with the new certificate. */
  private static Kubectl requestCertificate(Mode mode, Kubectl requester, String node)
      throws Exception {
    String name = Cluster.uniqueName("csr");
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    KeyPair keys = generator.generateKeyPair();
    byte[] request =
        new JcaPKCS10CertificationRequestBuilder(
                CertificateAuthority.subject("system:node:" + node, "system:nodes"),
                keys.getPublic())
            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
            .getEncoded();
    create(
            requester,
            """
            apiVersion: certificates.k8s.io/v1
            kind: CertificateSigningRequest
            metadata: {name: %s}
            spec:
              signerName: kubernetes.io/kube-apiserver-client-kubelet
              usages: [digital signature, client auth]
              request: %s
            """
                .formatted(
                    name,
                    Base64.getEncoder()
                        .encodeToString(
                            Pem.encode("CERTIFICATE REQUEST", request).getBytes(US_ASCII))))
        .succeeded();
    requester.ok("wait", "csr/" + name, "--for=jsonpath={.status.certificate}", "--timeout=90s");
    String issued =
        requester.ok("get", "csr/" + name, "-o=go-template={{base64decode .status.certificate}}");
    PLANE.pki().save(name, new CertifiedKey(keys.getPrivate(), Pem.certificates(issued)));
    return mode.kubectl(name);
  }

  private static void beat(Kubectl kubelet, String node, String time) {
    kubelet.ok(
        "patch",
        "-n=kube-node-lease",
        "lease",
        node,
        "--patch=spec: {renewTime: '" + time + ".000000Z'}");
    ObjectNode object =
        (ObjectNode) JsonMapper.shared().readTree(kubelet.ok("get", "node", node, "-o=json"));
    object
        .withObject("/status")
        .putArray("conditions")
        .addObject()
        .put("type", "Ready")
        .put("status", "True")
        .put("lastHeartbeatTime", time + "Z");
    kubelet
        .feed(
            object.toString().getBytes(US_ASCII),
            "replace",
            "--raw=/api/v1/nodes/" + node + "/status",
            "-f=-")
        .succeeded();
    assertThat(ADMIN.text("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/" + node))
        .contains(time);
    assertThat(ADMIN.text("/api/v1/nodes/" + node)).contains(time);
  }

  private static String lease(String node) {
    return "apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {namespace: kube-node-lease, name: "
        + node
        + "}";
  }

  private static Command create(Kubectl kubectl, String yaml) {
    return kubectl.feed(yaml.getBytes(US_ASCII), "create", "--validate=false", "-f", "-");
  }
}
