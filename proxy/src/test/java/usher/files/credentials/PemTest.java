package usher.files.credentials;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import usher.testing.Keys;

class PemTest {
  private final CertificateAuthority authority = CertificateAuthority.create("ca");
  private final CertifiedKey alice = authority.issueClient("alice");
  private final String certificate = Pem.encode(alice.chain());
  private final String key = Pem.encode(alice.key());

  @ParameterizedTest
  @ValueSource(strings = {"RSA", "EC", "Ed25519"})
  void takesTheAlgorithmFromTheKey(String algorithm) throws Exception {
    PrivateKey made = KeyPairGenerator.getInstance(algorithm).generateKeyPair().getPrivate();
    assertThat(Pem.privateKey(Pem.encode(made))).isEqualTo(made);
  }

  @Test
  void readsPkcs1() throws Exception {
    PrivateKey made = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate();
    byte[] pkcs1 = PrivateKeyInfo.getInstance(made.getEncoded()).getPrivateKey().getOctets();
    assertThat(Pem.privateKey(Pem.encode("RSA PRIVATE KEY", pkcs1))).isEqualTo(made);
  }

  @Test
  void readsSec1AmongOtherBlocksAndText() throws Exception {
    String file =
        ("subject=alice\n"
                + certificate
                + Pem.encode("EC PARAMETERS", new byte[3])
                + Keys.sec1(alice.key())
                + Pem.encode(List.of(authority.certificate())))
            .replace("\n", " \r\n");
    assertThat(Pem.certifiedKey(file, file).chain())
        .containsExactly(alice.leaf(), authority.certificate());
  }

  @Test
  void readsBlocksThatAreIndentedOrJoinedWithoutALineEnd() throws Exception {
    assertThat(Pem.certificates(certificate.strip() + certificate.indent(4)))
        .containsExactly(alice.leaf(), alice.leaf());
  }

  @Test
  void saysWhatIsWrong() {
    assertThatThrownBy(() -> Pem.certifiedKey(certificate, Pem.encode(authority.signer().key())))
        .hasMessage("the private key does not match the certificate");
    assertThatThrownBy(() -> Pem.certifiedKey(certificate, certificate))
        .hasMessage("no PEM private key found");
    assertThatThrownBy(() -> Pem.certificates(key)).hasMessage("no PEM certificate found");
    assertThatThrownBy(() -> Pem.certificates(certificate + certificate.substring(0, 90)))
        .hasMessageEndingWith("cut short");
    assertThatThrownBy(() -> Pem.privateKey(key.replace("PRIVATE", "ENCRYPTED PRIVATE")))
        .hasMessageContaining("encrypted");
    assertThatThrownBy(() -> Pem.privateKey(Pem.encode("EC PRIVATE KEY", new byte[9])))
        .hasMessageContaining("damaged");
  }
}
