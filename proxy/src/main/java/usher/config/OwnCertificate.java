package usher.config;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import usher.files.Snapshot;
import usher.files.TextFiles;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.Certificates;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.Pem;
import usher.files.credentials.PemFiles;

/**
 * The serving certificate used without {@code listen.tls}. Its authority is made once, so printed
 * kubeconfigs stay good when a new listen address calls for a new certificate. A key shares a file
 * with its certificate, so that no crash can part them.
 */
public final class OwnCertificate {
  private static final Duration RENEW_BEFORE = Duration.ofDays(365);

  private static final String FILE = "serving.pem";

  private OwnCertificate() {}

  public static Path file(Path stateDir) {
    return stateDir.resolve(FILE);
  }

  /** The chain ends with the authority. */
  public static CertifiedKey obtain(StateDir state, Address listen) throws IOException {
    Set<String> hosts = hosts(listen);
    return state.exclusively(
        () -> {
          CertificateAuthority authority = authority(state);
          Path file = state.resolve(FILE);
          if (Files.exists(file)) {
            CertifiedKey kept = load(file);
            if (isFit(kept.leaf(), authority, hosts)) {
              return kept;
            }
          }
          CertifiedKey issued = authority.issueServer("usher", List.copyOf(hosts));
          return store(
              file,
              new CertifiedKey(issued.key(), List.of(issued.leaf(), authority.certificate())));
        });
  }

  private static CertificateAuthority authority(StateDir state) throws IOException {
    Path secret = state.resolve("serving-ca.pem");
    CertifiedKey signer =
        Files.exists(secret)
            ? load(secret)
            : store(secret, CertificateAuthority.create("usher-ca").signer());
    Path published = state.resolve("serving-ca.crt");
    String text = Pem.encode(signer.chain());
    if (!Files.exists(published) || !TextFiles.read(published).equals(text)) {
      TextFiles.replace(published, text);
    }
    return new CertificateAuthority(signer);
  }

  private static boolean isFit(
      X509Certificate leaf, CertificateAuthority authority, Set<String> hosts) {
    return Certificates.isVouchedFor(leaf, List.of(authority.certificate()))
        && leaf.getNotAfter().toInstant().isAfter(Instant.now().plus(RENEW_BEFORE))
        && hosts.stream().allMatch(host -> Certificates.covers(leaf, host));
  }

  private static Set<String> hosts(Address listen) throws IOException {
    Set<String> hosts = new LinkedHashSet<>(List.of("localhost", "127.0.0.1", "::1"));
    if (!listen.isEveryInterface()) {
      hosts.add(listen.host());
      return hosts;
    }
    NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .filter(address -> !address.isLinkLocalAddress())
        .forEach(address -> hosts.add(address.getHostAddress().replaceFirst("%.*", "")));
    try {
      hosts.add(InetAddress.getLocalHost().getHostName());
    } catch (UnknownHostException e) {
      // A name that does not resolve even here is of no use to clients.
    }
    return hosts;
  }

  private static CertifiedKey load(Path file) throws IOException {
    return new PemFiles(file, file).load(new Snapshot());
  }

  private static CertifiedKey store(Path file, CertifiedKey pair) throws IOException {
    TextFiles.replace(file, Pem.encode(pair.chain()) + Pem.encode(pair.key()));
    return pair;
  }
}
