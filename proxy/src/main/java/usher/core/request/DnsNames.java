package usher.core.request;

import java.util.regex.Pattern;

/** The two kinds of name that Kubernetes takes from RFC 1123. */
public final class DnsNames {
  private static final String PART = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
  private static final Pattern LABEL = Pattern.compile(PART);
  private static final Pattern SUBDOMAIN = Pattern.compile(PART + "(\\." + PART + ")*");

  private DnsNames() {}

  public static boolean isLabel(String name) {
    return name.length() <= 63 && LABEL.matcher(name).matches();
  }

  public static boolean isSubdomain(String name) {
    return name.length() <= 253 && SUBDOMAIN.matcher(name).matches();
  }
}
