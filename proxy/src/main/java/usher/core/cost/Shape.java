package usher.core.cost;

import static usher.core.request.Fingerprint.add;

import usher.core.request.Fingerprint;
import usher.core.request.Query;
import usher.core.request.RequestInfo;

/**
 * Keys under which sizes are remembered, from the narrowest to the widest. Whatever does not bear
 * on the size is left out: time-outs, the version's number, a page's token, unknown parameters.
 */
public final class Shape {
  private static final long PAGE_SIZES_APART = 1 << 20;

  private Shape() {}

  /** This very query, in the encoding that the client accepts. */
  static long encoded(RequestInfo request, String accept) {
    return add(add(exact(request), accept), request.query().get("includeObject"));
  }

  /** This very query, in any encoding. */
  public static long exact(RequestInfo request) {
    Query query = request.query();
    long shape =
        add(add(scope(request), request.name()), Math.min(PAGE_SIZES_APART, pageSize(request)));
    return add(
        add(add(shape, query.get("labelSelector")), query.get("fieldSelector")),
        query.get("shardSelector"));
  }

  /** Queries that differ only in the values that they select, as the kubelets' do. */
  public static long family(RequestInfo request) {
    Query query = request.query();
    long shape =
        add(
            add(scope(request), query.get("shardSelector").isEmpty() ? "family" : "shard"),
            Long.numberOfLeadingZeros(pageSize(request)));
    return add(
        add(shape, firstKey(query.get("labelSelector"))), firstKey(query.get("fieldSelector")));
  }

  /** Queries for one name, whichever. Without a namespace they may scan the whole resource. */
  static long byName(RequestInfo request) {
    return add(scope(request), "by name");
  }

  /** Any list or watch of the request's collection. */
  static long collection(RequestInfo request) {
    return add(Fingerprint.ofResource(request), request.namespace());
  }

  /** One object, or a path such as {@code /openapi/v2}. */
  static long single(RequestInfo request) {
    return add(add(Fingerprint.START, request.verb()), request.path());
  }

  /** Writes of one verb to a collection. */
  static long write(RequestInfo request) {
    return add(add(add(collection(request), "write"), request.verb()), request.subresource());
  }

  private static long scope(RequestInfo request) {
    return add(
        add(add(collection(request), request.verb()), request.subresource()), source(request));
  }

  /** The version asked for decides between the cache and etcd, and where a watch begins. */
  private static int source(RequestInfo request) {
    Query query = request.query();
    if (request.isWatch()) {
      return query.sendsInitialEvents() ? 1 : 0;
    }
    if (!query.get("continue").isEmpty() || query.get("resourceVersionMatch").equals("Exact")) {
      return 2;
    }
    return query.get("resourceVersion").isEmpty() ? 3 : 4;
  }

  private static long pageSize(RequestInfo request) {
    return request.isWatch() ? 0 : request.query().pageSize();
  }

  private static String firstKey(String selector) {
    int end = 0;
    while (end < selector.length() && "=, ".indexOf(selector.charAt(end)) < 0) {
      end++;
    }
    return selector.substring(0, end);
  }
}
