package usher.core.request;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Follows kube-apiserver step for step, oddities included: a difference could be exploited. */
final class RequestInfoParser {
  /**
   * Past 10,000 pairs a server built with Go 1.26 reads the query as empty and an older one does
   * not, so usher could not know what is asked. One pair is left for usher to add.
   */
  private static final int MAX_QUERY_PAIRS = 9_999;

  private RequestInfoParser() {}

  static RequestInfo parse(String method, String target) throws MalformedTargetException {
    int mark = target.indexOf('?');
    String path = decodePath(mark < 0 ? target : target.substring(0, mark));
    Query query = mark < 0 ? Query.EMPTY : Query.parse(target.substring(mark + 1));

    List<String> segments = segments(path);
    boolean core = segments.size() >= 3 && segments.get(0).equals("api");
    if (!core && !(segments.size() >= 4 && segments.get(0).equals("apis"))) {
      return new RequestInfo(
          false, method.toLowerCase(Locale.ROOT), path, "", "", "", "", "", "", query);
    }
    String group = core ? "" : segments.get(1);
    String version = segments.get(core ? 1 : 2);
    List<String> rest = drop(segments, core ? 2 : 3);

    String verb = verbOf(method);
    if (rest.get(0).equals("watch") || rest.get(0).equals("proxy")) {
      verb = rest.get(0);
      rest = drop(rest, 1);
      if (rest.isEmpty()) {
        throw new MalformedTargetException("the path names no resource after \"" + verb + "\"");
      }
    }

    String namespace = "";
    if (rest.get(0).equals("namespaces") && rest.size() > 1) {
      namespace = rest.get(1);
      if (rest.size() > 2 && !rest.get(2).equals("status") && !rest.get(2).equals("finalize")) {
        rest = drop(rest, 2);
      }
    }
    String name = rest.size() > 1 ? rest.get(1) : "";
    String subresource = rest.size() > 2 && !verb.equals("proxy") ? rest.get(2) : "";

    boolean ofCollection = name.isEmpty() || verb.equals("watch");
    if (ofCollection
        && target.length() > MAX_QUERY_PAIRS
        && target.chars().skip(mark + 1L).filter(c -> c == '&').count() >= MAX_QUERY_PAIRS) {
      throw new MalformedTargetException(
          "the query has more than " + MAX_QUERY_PAIRS + " parameters");
    }
    if (name.isEmpty() && verb.equals("get")) {
      verb = query.isTrue("watch") ? "watch" : "list";
      name =
          query.requiredField("metadata.name").filter(RequestInfoParser::isPathSegment).orElse("");
    } else if (name.isEmpty() && verb.equals("delete")) {
      verb = "deletecollection";
    }
    return new RequestInfo(
        true, verb, path, group, version, rest.get(0), subresource, namespace, name, query);
  }

  private static String decodePath(String raw) throws MalformedTargetException {
    if (!raw.startsWith("/") && !raw.equals("*")) {
      throw new MalformedTargetException("the request target must start with a slash");
    }
    String path = PercentEncoding.decode(raw, false);
    if (path == null) {
      throw new MalformedTargetException("the path has a malformed percent escape");
    }
    return path;
  }

  /** Only the first eight segments can matter, so a path of slashes costs no more than others. */
  private static List<String> segments(String path) {
    int start = 0;
    int end = path.length();
    while (start < end && path.charAt(start) == '/') {
      start++;
    }
    while (end > start && path.charAt(end - 1) == '/') {
      end--;
    }
    return Arrays.asList(path.substring(start, end).split("/", 10));
  }

  private static List<String> drop(List<String> segments, int count) {
    return segments.subList(count, segments.size());
  }

  private static String verbOf(String method) {
    return switch (method) {
      case "POST" -> "create";
      case "GET", "HEAD" -> "get";
      case "PUT" -> "update";
      case "PATCH" -> "patch";
      case "DELETE" -> "delete";
      default -> "";
    };
  }

  private static boolean isPathSegment(String name) {
    return !name.equals(".")
        && !name.equals("..")
        && name.indexOf('/') < 0
        && name.indexOf('%') < 0;
  }
}
