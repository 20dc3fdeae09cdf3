package usher.cli;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import usher.cluster.Calls;
import usher.cluster.ServingNames;
import usher.cluster.SigningRequest;
import usher.core.request.DnsNames;
import usher.files.BadInputException;
import usher.files.Snapshot;
import usher.files.TextFiles;
import usher.files.credentials.CertificateAuthority;
import usher.files.credentials.Certificates;
import usher.files.credentials.CertifiedKey;
import usher.files.credentials.ClusterAccess;
import usher.files.credentials.Kubeconfig;
import usher.files.credentials.KubeconfigAccess;
import usher.files.credentials.Pem;
import usher.files.credentials.PemFiles;
import usher.proxy.http.TlsProvider;
import usher.proxy.upstream.EventLoops;
import usher.proxy.upstream.ServerList;
import usher.proxy.upstream.Upstream;

@Command(
    name = "certificate",
    header = "Make a serving certificate that the cluster's clients already trust.",
    description =
        "It names the kubernetes Service, usher's own Service and this machine's loopback"
            + " addresses. Give either the CA's files or a signer.",
    sortOptions = false,
    footer = {
      "",
      "Examples:",
      "  usher certificate --ca-cert ca.crt --ca-key ca.key --host api.example.com",
      "  usher certificate --signer example.com/serving --approve"
    })
final class CertificateCommand extends Subcommand {
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final int MAX_DAYS = 3650;

  @Option(names = "--ca-cert", paramLabel = "FILE", description = "The cluster's CA.")
  private @Nullable Path caCertificate;

  @Option(names = "--ca-key", paramLabel = "FILE", description = "Its key.")
  private @Nullable Path caKey;

  @Option(names = "--signer", paramLabel = "NAME", description = "Ask this signer in the cluster.")
  private @Nullable String signer;

  @Option(names = "--approve", description = "Approve the request too, if you may.")
  private boolean approve;

  @Option(
      names = "--host",
      paramLabel = "NAME",
      split = ",",
      description = "One more DNS name or IP address. May be repeated.")
  private List<String> moreHosts = new ArrayList<>();

  @Option(
      names = "--namespace",
      paramLabel = "NAME",
      description = "usher's. Default: usher-system.")
  private String namespace = ServingNames.USUAL_NAMESPACE;

  @Option(names = "--days", paramLabel = "N", description = "How long it is valid. Default: 365.")
  private int days = 365;

  @Option(
      names = "--out",
      paramLabel = "FOLDER",
      description = "For tls.crt and tls.key. Default: here.")
  private Path folder = Path.of("");

  @Option(names = "--force", description = "Replace those files if they exist.")
  private boolean force;

  @Option(names = "--kubeconfig", paramLabel = "FILE", description = "Default: as for kubectl.")
  private @Nullable Path kubeconfig;

  @Option(names = "--context", paramLabel = "NAME", description = "Default: the current one.")
  private String context = "";

  /** Work that needs the cluster. */
  private interface ClusterCall<T> {
    T run(ClusterAccess access, Calls calls) throws IOException, InterruptedException;
  }

  @Override
  void run() throws IOException, InterruptedException {
    if (days < 1 || days > MAX_DAYS) {
      throw new BadInputException("--days: expected 1 to " + MAX_DAYS);
    }
    List<String> hosts = hosts();
    Path certificateFile = output("tls.crt");
    Path keyFile = output("tls.key");
    String signerName = signer;
    CertifiedKey issued;
    if (signerName == null && caCertificate != null && caKey != null && !approve) {
      issued = issue(new PemFiles(caCertificate, caKey), hosts);
    } else if (signerName != null && caCertificate == null && caKey == null) {
      issued = inCluster((access, calls) -> request(signerName, hosts, access, calls));
    } else {
      throw new BadInputException("give --ca-cert and --ca-key, or else --signer");
    }
    try {
      Files.createDirectories(folder.toAbsolutePath());
      TextFiles.replace(keyFile.toAbsolutePath(), Pem.encode(issued.key()));
      TextFiles.replace(certificateFile.toAbsolutePath(), Pem.encode(issued.chain()));
    } catch (IOException e) {
      throw new IOException("cannot write " + keyFile + ": " + TextFiles.reason(e), e);
    }
    print(
        "Wrote %s and %s, valid until %s, for:%n  %s%n"
            .formatted(
                certificateFile,
                keyFile,
                issued.leaf().getNotAfter().toInstant(),
                String.join("\n  ", Certificates.hosts(issued.leaf()))));
  }

  private List<String> hosts() throws BadInputException {
    List<String> hosts = new ArrayList<>(ServingNames.OF_KUBERNETES);
    hosts.addAll(ServingNames.ofUsher(namespace));
    hosts.addAll(List.of("localhost", "127.0.0.1", "::1"));
    moreHosts.forEach(host -> hosts.add(host.strip().toLowerCase(Locale.ROOT)));
    for (String host : hosts) {
      if (NetUtil.createByteArrayFromIpAddressString(host) == null
          ? !DnsNames.isSubdomain(host.replaceFirst("^\\*\\.", ""))
          : host.matches(".*[\\[%].*")) {
        throw new BadInputException("\"" + host + "\" is neither a DNS name nor an IP address");
      }
    }
    return hosts;
  }

  private Path output(String name) throws IOException {
    Path file = folder.resolve(name);
    if (Files.exists(file)) {
      for (Path input : new Path[] {caCertificate, caKey}) {
        if (input != null && Files.exists(input) && Files.isSameFile(file, input)) {
          throw new BadInputException(file + " is the CA's own; choose another --out");
        }
      }
      if (!force) {
        throw new BadInputException(file + " exists; --force replaces it");
      }
    }
    return file;
  }

  private CertifiedKey issue(PemFiles files, List<String> hosts)
      throws IOException, InterruptedException {
    CertifiedKey authority = files.load(new Snapshot());
    Instant now = Instant.now();
    Instant caEnds = authority.leaf().getNotAfter().toInstant();
    if (authority.leaf().getBasicConstraints() < 0 || caEnds.isBefore(now)) {
      throw new BadInputException(files.certificate() + " is not a CA, or has expired");
    }
    try {
      hosts.addAll(
          inCluster(
              (access, calls) -> {
                requireTrusted(authority.leaf(), access);
                return ServingNames.serviceAddresses(calls);
              }));
    } catch (IOException e) {
      warn(
          "warning: the kubernetes Service's address is left out, unless --host gives it: "
              + e.getMessage());
    }
    return new CertificateAuthority(authority)
        .issue(
            CertificateAuthority.subject("usher"),
            CertificateAuthority.Purpose.server(hosts.stream().distinct().toList()),
            now.minus(CLOCK_SKEW),
            Collections.min(List.of(caEnds, now.plus(Duration.ofDays(days)))));
  }

  private CertifiedKey request(String from, List<String> hosts, ClusterAccess access, Calls calls)
      throws IOException, InterruptedException {
    hosts.addAll(ServingNames.serviceAddresses(calls));
    SigningRequest request =
        new SigningRequest(calls, from, hosts.stream().distinct().toList(), Duration.ofDays(days));
    if (approve) {
      request.approve();
    } else {
      warn("waiting for: kubectl certificate approve " + request.name());
    }
    for (long polls = PATIENCE.dividedBy(POLL); polls > 0; polls--) {
      CertifiedKey issued = request.result();
      if (issued != null) {
        try {
          requireTrusted(issued.chain().get(issued.chain().size() - 1), access);
        } catch (IOException e) {
          warn("warning: Pods may not trust this signer: " + e.getMessage());
        }
        return issued;
      }
      Thread.sleep(POLL.toMillis());
    }
    throw new IOException(
        request.name()
            + " was not signed in "
            + PATIENCE.toMinutes()
            + " minutes; does "
            + from
            + " exist?");
  }

  private static void requireTrusted(X509Certificate certificate, ClusterAccess access)
      throws IOException {
    if (!Certificates.isVouchedFor(certificate, access.credentials().serverAuthorities())) {
      throw new IOException("the cluster at " + access.endpoint() + " has another CA");
    }
  }

  private <T> T inCluster(ClusterCall<T> call) throws IOException, InterruptedException {
    var access =
        new KubeconfigAccess(
            new Kubeconfig(kubeconfig, environment()), context, InstantSource.system());
    try (EventLoops loops = new EventLoops(1);
        Upstream upstream =
            new Upstream(loops, access, ServerList.FROM_KUBECONFIG, null, TlsProvider.JDK)) {
      return call.run(access, new Calls(upstream.apiClient(), CALL_TIMEOUT));
    }
  }
}
