package usher.files.credentials;

import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code HTTPS_PROXY}, {@code HTTP_PROXY} and {@code NO_PROXY}, as kubectl reads them. */
final class ProxyEnvironment {
  private static final Pattern NETWORK = Pattern.compile("(.+)/([0-9]{1,3})");
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):([0-9]+)");

  private ProxyEnvironment() {}

  /** The proxy's URL, or the empty string for none. */
  static String proxyFor(URI server, Map<String, String> environment) {
    String proxy = variable(server.getScheme() + "_proxy", environment);
    HostAndPort target = HostAndPort.of(server).orElseThrow();
    String host = target.host();
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    if (proxy.isEmpty()
        || host.equals("localhost")
        || (address != null && address.isLoopbackAddress())) {
      return "";
    }
    for (String entry : variable("no_proxy", environment).split(",", -1)) {
      if (!entry.isBlank()
          && excludes(entry.strip().toLowerCase(Locale.ROOT), host, target.port())) {
        return "";
      }
    }
    return proxy.contains("://") ? proxy : "http://" + proxy;
  }

  private static boolean excludes(String entry, String host, int port) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
    Matcher network = NETWORK.matcher(entry);
    if (network.matches()) {
      byte[] base = NetUtil.createByteArrayFromIpAddressString(network.group(1));
      return address != null
          && base != null
          && address.length == base.length
          && new BigInteger(1, address).xor(new BigInteger(1, base)).bitLength()
              <= 8 * base.length - Integer.parseInt(network.group(2));
    }
    Matcher withPort = WITH_PORT.matcher(entry);
    if (withPort.matches()) {
      return withPort.group(2).equals(Integer.toString(port))
          && excludes(withPort.group(1), host, port);
    }
    if (entry.equals("*")) {
      return true;
    }
    if (address != null) {
      return Arrays.equals(address, NetUtil.createByteArrayFromIpAddressString(entry));
    }
    String domain = entry.startsWith("*.") ? entry.substring(1) : entry;
    return domain.startsWith(".") ? host.endsWith(domain) : ("." + host).endsWith("." + domain);
  }

  private static String variable(String name, Map<String, String> environment) {
    String upper = environment.getOrDefault(name.toUpperCase(Locale.ROOT), "");
    return upper.isEmpty() ? environment.getOrDefault(name, "") : upper;
  }
}
