package usher.files.credentials;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** The addresses that share a prefix. */
public record IpNetwork(InetAddress base, int prefixBits) {
  /** Reads {@code 10.0.0.0/8}, {@code fd00::/8} or a single address. Names are not looked up. */
  public static IpNetwork parse(String text) {
    String[] parts = text.strip().split("/", 2);
    InetAddress base = NetUtil.createInetAddressFromIpAddressString(parts[0]);
    if (base != null && (parts.length == 1 || parts[1].matches("[0-9]{1,3}"))) {
      int addressBits = 8 * base.getAddress().length;
      int prefixBits = parts.length == 1 ? addressBits : Integer.parseInt(parts[1]);
      if (prefixBits <= addressBits) {
        return new IpNetwork(base, prefixBits);
      }
    }
    throw new IllegalArgumentException(
        "\"" + text + "\" is not an IP address or a network such as 10.0.0.0/8");
  }

  public boolean contains(InetAddress address) {
    return new IpSubnetFilterRule(base, prefixBits, IpFilterRuleType.ACCEPT)
        .matches(new InetSocketAddress(address, 0));
  }
}
