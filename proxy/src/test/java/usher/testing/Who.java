package usher.testing;

import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import usher.files.credentials.CertifiedKey;
import usher.lab.ControlPlane;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Tls;

/**
 * Whom a server, or usher before it, takes some credentials for.
 *
 * @param user empty unless the status is 201
 */
public record Who(int status, String user, Set<String> groups) {
  public static final Who NOBODY = new Who(401, "", Set.of());

  public static Call ask(Peer client, String... headers) {
    return client.request(
        "POST",
        "/apis/authentication.k8s.io/v1/selfsubjectreviews",
        "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}",
        headers);
  }

  public static Peer connect(ControlPlane plane, URI url, CertifiedKey certificate) {
    return Tls.connect(
        new InetSocketAddress(url.getHost(), url.getPort()),
        Tls.context(plane.pki().authority().certificate(), certificate),
        Peer.Version.HTTP2);
  }

  /** The certificate may be null. */
  public static Who at(ControlPlane plane, URI url, CertifiedKey certificate, String... headers) {
    try (Peer client = connect(plane, url, certificate)) {
      Call answer = ask(client, headers);
      if (answer.status() != 201) {
        return new Who(answer.status(), "", Set.of());
      }
      JsonNode user = answer.json().at("/status/userInfo");
      return new Who(
          201,
          user.path("username").asString(),
          user.path("groups").valueStream().map(JsonNode::asString).collect(Collectors.toSet()));
    }
  }

  public static String[] bearer(ControlPlane plane, String user) {
    return new String[] {"authorization", "Bearer " + plane.pki().token(user)};
  }
}
