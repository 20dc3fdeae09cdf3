package usher.proxy.identity;

import java.security.cert.X509Certificate;
import java.util.List;

/**
 * The cluster's {@code extension-apiserver-authentication} ConfigMap. It holds all that the server
 * trusts, but also all that it ever did and whatever anyone wrote there, so it proves nothing.
 */
public record ClusterAuthentication(
    List<X509Certificate> clientAuthorities,
    List<String> userHeaders,
    List<String> uidHeaders,
    List<String> groupHeaders,
    List<String> extraHeaderPrefixes) {}
