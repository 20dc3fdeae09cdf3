package usher.comparison;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.time.InstantSource;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import usher.files.credentials.ClusterAccess;
import usher.files.credentials.Kubeconfig;
import usher.files.credentials.KubeconfigAccess;
import usher.lab.Child;

/** The yardstick for starting: a JVM that reads a kubeconfig, and makes one call. */
public final class OneCall {
  private OneCall() {}

  /** The time until its answer, with the JVM's default flags. */
  static long nanos(Testbed bed) {
    long began = System.nanoTime();
    try (Child child =
        Proxy.onSecondCore(
            bed,
            "one-call",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            OneCall.class.getName(),
            bed.file("kubeconfig"))) {
      child.awaitSuccess(Duration.ofMinutes(1));
      return System.nanoTime() - began;
    }
  }

  public static void main(String[] args) throws Exception {
    ClusterAccess access =
        new KubeconfigAccess(
            new Kubeconfig(Path.of(args[0]), System.getenv()), "", InstantSource.system());
    KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
    authorities.load(null, null);
    authorities.setCertificateEntry("ca", access.credentials().serverAuthorities().get(0));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(authorities);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(access.location().server() + Content.OBJECT_PATH))
            .header("Authorization", access.credentials().authorization())
            .build();
    HttpClient client = HttpClient.newBuilder().sslContext(tls).build();
    int status = client.send(request, HttpResponse.BodyHandlers.ofString()).statusCode();
    // A JVM waits 300 ms at its exit for a thread in native code, as the client's selector is.
    Runtime.getRuntime().halt(status == 200 ? 0 : 1);
  }
}
