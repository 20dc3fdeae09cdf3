package usher.config;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import usher.files.BadInputException;

/** A host and port to listen on. Port 0 stands for any free one. */
public record Address(String host, int port) {
  private static final Pattern SYNTAX =
      Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([-0-9a-zA-Z.]*)):([0-9]{1,5})");

  /** Takes {@code host:port}, {@code [ipv6]:port}, or {@code :port} for every interface. */
  public static Address parse(String text) {
    Matcher parts = SYNTAX.matcher(text);
    if (!parts.matches() || !isHost(text.substring(0, text.lastIndexOf(':')))) {
      throw new IllegalArgumentException(
          "expected host:port, such as 127.0.0.1:8443 or [::1]:8443");
    }
    int port = Integer.parseInt(parts.group(3));
    if (port > 65535) {
      throw new IllegalArgumentException("expected a port from 0 to 65535, not " + port);
    }
    String host = parts.group(1) == null ? parts.group(2) : parts.group(1);
    return new Address(host.isEmpty() ? "0.0.0.0" : host, port);
  }

  private static boolean isHost(String host) {
    try {
      return host.isEmpty() || new URI("//" + host).getHost() != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }

  /** May ask DNS. */
  public InetSocketAddress resolve() throws BadInputException {
    try {
      return new InetSocketAddress(InetAddress.getByName(host), port);
    } catch (UnknownHostException e) {
      throw new BadInputException("cannot listen on " + this + ": no such host");
    }
  }

  public Address withPort(int boundPort) {
    return new Address(host, boundPort);
  }

  public boolean isEveryInterface() {
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
    return literal != null && literal.isAnyLocalAddress();
  }

  /** Asks no DNS, so any name but localhost counts as being elsewhere. */
  public boolean isLoopback() {
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
    return literal == null ? host.equalsIgnoreCase("localhost") : literal.isLoopbackAddress();
  }

  /** Where a client on this machine finds the listener. */
  public URI url(String scheme) {
    return URI.create(
        scheme + "://" + (isEveryInterface() ? new Address("127.0.0.1", port) : this));
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
