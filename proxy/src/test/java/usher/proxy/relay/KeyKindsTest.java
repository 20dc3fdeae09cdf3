package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.proxy.relay.rig.Rig.ALICE;
import static usher.proxy.relay.rig.Rig.AUTHORITY;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess.Credentials;
import usher.proxy.http.TlsProvider;
import usher.proxy.relay.rig.Call;
import usher.proxy.relay.rig.Peer;
import usher.proxy.relay.rig.Peer.Version;
import usher.proxy.relay.rig.Rig;
import usher.proxy.relay.rig.Tls;
import usher.testing.Keys;

/** The kinds of key that Kubernetes takes, at each end of both legs. */
class KeyKindsTest {
  static final List<String> KINDS =
      List.of("RSA", "secp256r1", "secp384r1", "secp521r1", "Ed25519");

  private final Rig rig = new Rig().scripted(Version.HTTP2);

  @AfterEach
  void stop() {
    rig.close();
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void aClientShowsOne(String kind) throws Exception {
    CertifiedKey dave = Keys.rekeyed(AUTHORITY.issueClient("dave"), kind, AUTHORITY);
    rig.start().connect(Version.HTTP2, dave).get("/version");
    assertThat(rig.server.next().headers("impersonate-user")).containsExactly("dave");
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void usherServesWithOne(String kind) throws Exception {
    rig.serving = Keys.rekeyed(Rig.SERVING, kind, AUTHORITY);
    Peer client = rig.start().connect(Version.HTTP2);
    assertThat(client.certificate()).isEqualTo(rig.serving.leaf());
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void usherShowsOneToTheServer(String kind) throws Exception {
    CertifiedKey own = Keys.rekeyed(Rig.OWN, kind, AUTHORITY);
    rig.credentials = new Credentials(List.of(AUTHORITY.certificate()), own, null, null);
    rig.start().upstream.apiClient().call("GET", "/version", null, Rig.TIMEOUT);
    assertThat(rig.server.next().peer.certificate()).isEqualTo(own.leaf());
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void theServerServesWithOne(String kind) throws Exception {
    CertifiedKey serving = Keys.rekeyed(Rig.SERVING, kind, AUTHORITY);
    rig.server.tls = Tls.context(AUTHORITY.certificate(), serving);
    rig.start().connect(Version.HTTP2).get("/version", ALICE);
    assertThat(rig.server.next().header("authorization")).isEqualTo(ALICE[1]);
  }

  @ParameterizedTest
  @ValueSource(strings = {"RSA", "secp256r1", "Ed25519"})
  void boringSslServesBothLegsAndNeverLeavesOutUshersOwn(String kind) throws Exception {
    CertifiedKey own = Keys.rekeyed(Rig.OWN, kind, AUTHORITY);
    rig.credentials = new Credentials(List.of(AUTHORITY.certificate()), own, null, null);
    rig.tls = TlsProvider.BORINGSSL;
    rig.start().connect(Version.HTTP2, AUTHORITY.issueClient("dave")).get("/version");

    Call seen = rig.server.next();
    assertThat(seen.peer.certificate()).isEqualTo(own.leaf());
    assertThat(seen.header("impersonate-user")).isEqualTo("dave");
  }

  @Test
  void aServerWithNoCertificateIsUnreachable() {
    rig.server.tls = Tls.context(AUTHORITY.certificate(), null);
    assertThat(rig.start().connect(Version.HTTP2).get("/version", ALICE).status()).isEqualTo(429);
  }
}
