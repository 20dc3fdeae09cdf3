package usher.files.credentials;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.URI;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code HTTPS_PROXY}, {@code HTTP_PROXY} and {@code NO_PROXY}, as kubectl reads them. */
final class ProxyEnvironment {

  private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):([0-9]+)");

  private ProxyEnvironment() {}

  /** The proxy's URL, or the empty string for none. */
  static String proxyFor(URI server, Map<String, String> environment) {
    String proxy = variable(server.getScheme() + "_proxy", environment);
    String host = HostAndPort.host(server);
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    if (proxy.isEmpty()
        || host.equals("localhost")
        || (address != null && address.isLoopbackAddress())) {
      return "";
    }
    for (String entry : variable("no_proxy", environment).split(",", -1)) {
      if (!entry.isBlank()
          && excludes(entry.strip().toLowerCase(Locale.ROOT), host, HostAndPort.port(server))) {
        return "";
      }
    }
    return proxy.contains("://") ? proxy : "http://" + proxy;
  }

  private static boolean excludes(String entry, String host, int port) {

    Matcher withPort = WITH_PORT.matcher(entry);
    if (withPort.matches()) {
      return withPort.group(2).equals(Integer.toString(port))
          && excludes(withPort.group(1), host, port);
    }
    if (entry.equals("*")) {
      return true;
    }
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    if (address != null) {
      try {
        return IpNetwork.parse(entry).contains(address);
      } catch (IllegalArgumentException aName) {
        return false;
      }
    }
    String domain = entry.startsWith("*.") ? entry.substring(1) : entry;
    return domain.startsWith(".") ? host.endsWith(domain) : ("." + host).endsWith("." + domain);
  }

  private static String variable(String name, Map<String, String> environment) {
    String upper = environment.getOrDefault(name.toUpperCase(Locale.ROOT), "");
    return upper.isEmpty() ? environment.getOrDefault(name, "") : upper;
  }
}
