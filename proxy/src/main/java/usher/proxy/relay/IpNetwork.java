package usher.proxy.relay;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.regex.Pattern;

/** The addresses that share a prefix. */
public record IpNetwork(InetAddress base, int prefixBits) {
  private static final Pattern BITS = Pattern.compile("[0-9]{1,3}");

  /** Reads {@code 10.0.0.0/8}, {@code fd00::/8} or a single address. Names are not looked up. */
  public static IpNetwork parse(String text) {
    String[] parts = text.strip().split("/", 2);
    InetAddress base = NetUtil.createInetAddressFromIpAddressString(parts[0]);
    if (base != null) {
      int most = 8 * base.getAddress().length;
      if (parts.length == 1) {
        return new IpNetwork(base, most);
      }
      if (BITS.matcher(parts[1]).matches() && Integer.parseInt(parts[1]) <= most) {
        return new IpNetwork(base, Integer.parseInt(parts[1]));
      }
    }
    throw new IllegalArgumentException(
        "\"" + text + "\" is not an IP address or a network such as 10.0.0.0/8");
  }

  public boolean contains(InetAddress address) {
    byte[] mine = base.getAddress();
    byte[] theirs = address.getAddress();
    boolean same = mine.length == theirs.length;
    for (int bit = 0; same && bit < prefixBits; bit++) {
      same = ((mine[bit / 8] ^ theirs[bit / 8]) & (0x80 >> (bit % 8))) == 0;
    }
    return same;
  }
}
