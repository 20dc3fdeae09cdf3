package usher.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.e2e.Cluster.PLANE;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.CertifiedKey;
import usher.testing.Who;

/** The same credentials come to the same user, groups and status, directly and through usher. */
class ParityIT {
  private static final CertificateAuthority CA = PLANE.pki().authority();

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Credentials(String name, int status, CertifiedKey certificate, String... headers) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Arguments> table() {
    CertifiedKey dave = CA.issueClient("dave", "readers", "writers");
    CertifiedKey admin = PLANE.pki().load("admin");
    CertifiedKey stranger = CertificateAuthority.create("ca").issueClient("eve", "system:masters");
    Instant now = Instant.now();
    CertifiedKey expired =
        CA.issue(
            CertificateAuthority.subject("dave"),
            CertificateAuthority.Purpose.CLIENT,
            now.minusSeconds(99),
            now.minusSeconds(9));
    String bob = "Bearer " + PLANE.pki().token("bob");
    String as = "impersonate-user";
    List<Credentials> rows =
        List.of(
            new Credentials("nothing", 403, null),
            new Credentials("a token", 201, null, "authorization", bob),
            new Credentials("a bad token", 401, null, "authorization", "Bearer wrong"),
            new Credentials("a certificate", 201, dave),
            new Credentials(
                "a node's certificate", 201, CA.issueClient("system:node:n", "system:nodes")),
            new Credentials(
                "a service account's name", 201, CA.issueClient("system:serviceaccount:a:b")),
            new Credentials("usher's own certificate", 201, admin),
            new Credentials("a stranger's certificate", 401, stranger),
            new Credentials("an expired certificate", 401, expired),
            new Credentials("a certificate and a token", 201, dave, "authorization", bob),
            new Credentials(
                "a certificate and a bad token", 201, dave, "authorization", "Bearer wrong"),
            new Credentials(
                "a stranger's certificate and a token", 201, stranger, "authorization", bob),
            new Credentials(
                "forged headers",
                201,
                dave,
                "x-remote-user",
                "admin",
                "x-remote-group",
                "system:masters"),
            new Credentials("forged headers alone", 403, null, "x-remote-user", "admin"),
            new Credentials("--as without the right", 403, dave, as, "admin"),
            new Credentials(
                "--as by token",
                201,
                null,
                "authorization",
                bob,
                as,
                "carol",
                "impersonate-group",
                "g"),
            new Credentials(
                "--as by certificate",
                201,
                PLANE.pki().load("alice"),
                as,
                "carol",
                "impersonate-group",
                "g"),
            new Credentials("--as a node", 201, PLANE.pki().load("alice"), as, "system:node:n"),
            new Credentials(
                "--as a service account",
                201,
                PLANE.pki().load("alice"),
                as,
                "system:serviceaccount:a:b"),
            new Credentials("--as nobody", 403, PLANE.pki().load("alice"), as, "system:anonymous"));
    return Stream.of(Mode.values())
        .flatMap(mode -> rows.stream().map(row -> Arguments.of(mode, row)));
  }

  @ParameterizedTest(name = "{0}: {1}")
  @MethodSource("table")
  void comeToTheSame(Mode mode, Credentials row) {
    Who direct = Who.at(PLANE, PLANE.url(), row.certificate(), row.headers());

    assertThat(direct.status()).isEqualTo(row.status());
    assertThat(Who.at(PLANE, mode.url(), row.certificate(), row.headers())).isEqualTo(direct);
  }
}
