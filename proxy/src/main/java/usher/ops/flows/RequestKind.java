package usher.ops.flows;

import java.util.Map;
import usher.core.request.Fingerprint;
import usher.core.request.Query;
import usher.core.request.RequestInfo;

/**
 * A kind of request, without what varies between its instances.
 *
 * @param path the first segment of a request for no resource, or empty
 */
record RequestKind(
    String verb,
    String apiGroup,
    String resource,
    String subresource,
    String path,
    boolean namespaced,
    boolean paged) {
  private static final int MAX_NAME = 100;
  private static final Query PAGED = new Query(Map.of("limit", "500"));

  static RequestKind of(RequestInfo request) {
    return new RequestKind(
        cut(request.verb()),
        cut(request.apiGroup()),
        cut(request.resource()),
        cut(request.subresource()),
        cut(pathOf(request)),
        !request.namespace().isEmpty(),
        isPaged(request));
  }

  /** Equal for requests of one shape, and found without building it. */
  static long key(RequestInfo request) {
    long key = Fingerprint.add(Fingerprint.ofResource(request), request.verb());
    key = Fingerprint.add(key, request.resourceRequest() ? request.subresource() : pathOf(request));
    return Fingerprint.add(
        key, (request.namespace().isEmpty() ? 0 : 1) + (isPaged(request) ? 2 : 0));
  }

  static String cut(String name) {
    return Client.cut(name, MAX_NAME);
  }

  RequestInfo example(String namespace) {
    return new RequestInfo(
        path.isEmpty(),
        verb,
        path,
        apiGroup,
        "",
        resource,
        subresource,
        namespace,
        "",
        paged ? PAGED : Query.EMPTY);
  }

  private static boolean isPaged(RequestInfo request) {
    return request.isList() && request.query().pageSize() > 0;
  }

  private static String pathOf(RequestInfo request) {
    if (request.resourceRequest()) {
      return "";
    }
    int end = request.path().indexOf('/', 1);
    return end < 0 ? request.path() : request.path().substring(0, end);
  }
}
