package usher.identity;

import java.security.cert.X509Certificate;
import java.util.List;

/**
 * What the API server trusts, as its {@code extension-apiserver-authentication} ConfigMap tells it.
 * A list is empty where the cluster gives nothing, or has not been asked yet.
 */
public record ClusterAuthentication(
    List<X509Certificate> clientAuthorities,
    List<X509Certificate> frontProxyAuthorities,
    List<String> frontProxyNames,
    List<String> userHeaders,
    List<String> uidHeaders,
    List<String> groupHeaders,
    List<String> extraHeaderPrefixes) {

  public static final ClusterAuthentication UNKNOWN =
      new ClusterAuthentication(
          List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), List.of());
}
