package usher.proxy.identity;

import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What usher has established about callers with certificates.
 *
 * @param authorities the CAs whose certificates the server accepts
 * @param published null until the cluster's ConfigMap has been read
 * @param frontProxy null in impersonation mode, and until the server has shown that it works
 * @param problem why certificates cannot be accepted now, and what to do; or empty
 */
public record CallerTrust(
    List<X509Certificate> authorities,
    @Nullable ClusterAuthentication published,
    @Nullable FrontProxy frontProxy,
    String problem) {
  public static final CallerTrust UNKNOWN =
      new CallerTrust(List.of(), null, null, "the API server has not been asked yet");

  /**
   * A certificate that the server takes for a front proxy's, and the headers that it then reads.
   */
  public record FrontProxy(X509Certificate certificate, UserHeaders headers) {}
}
