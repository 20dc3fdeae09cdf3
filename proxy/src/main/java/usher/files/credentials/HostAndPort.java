package usher.files.credentials;

import java.net.URI;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Read from a URL's authority: {@link URI} finds no host in a name with an underscore. */
record HostAndPort(String host, int port) {
  private static final Pattern AUTHORITY =
      Pattern.compile("(?:.*@)?(\\[[^\\]]+]|[-\\w.]+)(?::([0-9]{1,5}))?");

  static Optional<HostAndPort> of(URI url) {
    Matcher parts = AUTHORITY.matcher(url.getRawAuthority() == null ? "" : url.getRawAuthority());
    if (!parts.matches()) {
      return Optional.empty();
    }
    int usual = url.getScheme().equals("https") ? 443 : 80;
    int port = parts.group(2) == null ? usual : Integer.parseInt(parts.group(2));
    return port > 65535
        ? Optional.empty()
        : Optional.of(new HostAndPort(parts.group(1).toLowerCase(Locale.ROOT), port));
  }
}
