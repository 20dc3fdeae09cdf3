package usher.core.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static usher.fuzz.Oracle.holds;
import static usher.fuzz.Oracle.same;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import usher.fuzz.Vocabulary;

/** Compares targets with the JDK's decoder and a grammar of paths, and with their own spelling. */
public class TargetFuzzTest {
  private static final Vocabulary WORDS =
      new Vocabulary(
          "/",
          "/api/v1",
          "/apis/apps/v1",
          "/watch",
          "/proxy",
          "/namespaces",
          "/namespaces/n",
          "/pods",
          "/p",
          "/status",
          "/finalize",
          "/log",
          "%2F",
          "%",
          "%c3%a9",
          "+",
          "?",
          "&",
          ";",
          "=",
          "?watch=",
          "false",
          "&limit=",
          "5",
          "&fieldSelector=metadata.name%3D",
          "&labelSelector=",
          "&timeout=",
          "1s",
          "&resourceVersion=0",
          "&timeoutSeconds=",
          "..");
  private static final List<String> KEYS =
      List.of("watch", "limit", "fieldSelector", "labelSelector", "timeout", "resourceVersion");
  private static final Pattern BAD_ESCAPE = Pattern.compile("%(?![0-9a-fA-F]{2})");
  private static final Pattern PATH =
      Pattern.compile(
          "(?s)(?:api|apis/(?<group>[^/]*))/(?<version>[^/]*)/"
              + "(?:(?<verb>watch|proxy)(?:/|(?<nothing>\\z)))?+"
              + "(?:namespaces/(?<namespace>[^/]*)/(?!(?:status|finalize)(?:/|\\z)))?"
              + "(?<resource>[^/]*)(?:/(?<name>[^/]*)(?:/(?<subresource>[^/]*).*)?)?");

  public static void fuzzerTestOneInput(byte[] input) throws MalformedTargetException {
    String text = WORDS.text(input);
    check(text);
    check("/api/v1" + text);
  }

  private static void check(String target) throws MalformedTargetException {
    String[] halves = target.split("\\?", 2);
    boolean rooted = target.startsWith("/") || halves[0].equals("*");
    String path = rooted ? decode(halves[0].replace("+", "%2B")) : null;
    Matcher parts = PATH.matcher(path == null ? "" : path.replaceAll("^/+|(?<!/)/++\\z", ""));
    boolean resource = parts.matches();
    boolean malformed = path == null || (resource && parts.group("nothing") != null);
    RequestInfo info;
    try {
      info = RequestInfo.parse("GET", target);
    } catch (MalformedTargetException refused) {
      holds(malformed, "only a malformed target is refused", target);
      return;
    }
    holds(!malformed, "a malformed target is refused", target);
    same(info.path(), path, "path", target);
    same(info.resourceRequest(), resource, "is a resource", target);
    Map<String, String> query = query(halves.length == 2 ? halves[1] : "");
    for (String key : KEYS) {
      same(info.query().parameters().get(key), query.get(key), key, target);
    }
    if (resource) {
      checkParts(info, parts, target);
    }
    holds(info.waitLimitNanos() >= 0 && info.waitLimitNanos() <= 15e9, "wait limit", target);
    holds(info.query().pageSize() >= 0, "page size", target);
    same(RequestInfo.parse("GET", respell(info)), info, "round trip", target);
  }

  private static void checkParts(RequestInfo info, Matcher parts, String target)
      throws MalformedTargetException {
    String name = part(parts, "name");
    boolean ownNamespace = parts.group("namespace") == null && info.resource().equals("namespaces");
    String verb = part(parts, "verb");
    same(info.apiGroup(), part(parts, "group"), "group", target);
    same(info.apiVersion(), part(parts, "version"), "version", target);
    same(info.resource(), part(parts, "resource"), "resource", target);
    same(info.namespace(), ownNamespace ? name : part(parts, "namespace"), "namespace", target);
    same(info.subresource(), verb.equals("proxy") ? "" : part(parts, "subresource"), "sub", target);

    RequestInfo delete = RequestInfo.parse("DELETE", target);
    same(delete.name(), name, "name in the path", target);
    if (!verb.isEmpty()) {
      same(List.of(info.verb(), delete.verb()), List.of(verb, verb), "verb in the path", target);
    } else if (!name.isEmpty()) {
      same(List.of(info.verb(), delete.verb()), List.of("get", "delete"), "verbs", target);
    } else {
      same(info.verb(), info.query().isTrue("watch") ? "watch" : "list", "verb", target);
      same(delete.verb(), "deletecollection", "verb", target);
      name = info.query().requiredField("metadata.name").orElse("");
      name = name.matches("(?s)\\.\\.?|.*[/%].*") ? "" : name;
    }
    same(info.name(), name, "name", target);
  }

  private static String part(Matcher parts, String name) {
    return Objects.requireNonNullElse(parts.group(name), "");
  }

  private static Map<String, String> query(String raw) {
    Map<String, String> query = new HashMap<>();
    for (String pair : raw.split("&", -1)) {
      String[] sides = pair.split("=", 2);
      if (!pair.contains(";") && decode(pair) != null) {
        query.putIfAbsent(decode(sides[0]), sides.length == 2 ? decode(sides[1]) : "");
      }
    }
    return query;
  }

  private static String decode(String raw) {
    return BAD_ESCAPE.matcher(raw).find()
        ? null
        : new String(URLDecoder.decode(raw, ISO_8859_1).getBytes(ISO_8859_1), UTF_8);
  }

  /** The same request with everything escaped that can be, slashes too. */
  private static String respell(RequestInfo info) {
    return info.path().charAt(0)
        + URLEncoder.encode(info.path().substring(1), UTF_8).replace("+", "%20")
        + info.query().parameters().entrySet().stream()
            .map(pair -> pair.getKey() + "=" + URLEncoder.encode(pair.getValue(), UTF_8))
            .collect(Collectors.joining("&", "?other=1&", ""));
  }

  @Property(seed = "1", tries = 3000)
  void holdsForAnyWords(@ForAll("inputs") byte[] input) throws MalformedTargetException {
    fuzzerTestOneInput(input);
  }

  @Provide
  Arbitrary<byte[]> inputs() {
    return WORDS.inputs(12);
  }
}
