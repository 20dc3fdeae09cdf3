package usher.files.credentials;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Read from a URL's authority: {@link URI} finds no host in a name with an underscore. */
public final class HostAndPort {
  private static final Pattern AUTHORITY =
      Pattern.compile("(?:.*@)?(?:\\[([^\\]]+)]|([-\\w.]+))(?::([0-9]{1,5}))?");

  private HostAndPort() {}

  /** Whether {@link #host} and {@link #port} can be read. */
  static boolean isValid(URI url) {
    return AUTHORITY.matcher(requireNonNullElse(url.getRawAuthority(), "")).matches()
        && port(url) <= 65535;
  }

  /** In lower case, and without the brackets of an IPv6 address. */
  public static String host(URI url) {
    Matcher parts = parts(url);
    return requireNonNullElse(parts.group(1), parts.group(2)).toLowerCase(Locale.ROOT);
  }

  /** The scheme's usual one if the URL names none. */
  public static int port(URI url) {
    String port = parts(url).group(3);
    return port != null
        ? Integer.parseInt(port)
        : switch (url.getScheme()) {
          case "https" -> 443;
          case "socks5" -> 1080;
          default -> 80;
        };
  }

  private static Matcher parts(URI url) {
    Matcher parts = AUTHORITY.matcher(url.getRawAuthority());
    if (!parts.matches()) {
      throw new IllegalArgumentException("a URL with no host");
    }
    return parts;
  }
}
