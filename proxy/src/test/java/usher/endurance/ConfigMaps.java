package usher.endurance;

import java.util.HashMap;
import java.util.Map;
import usher.lab.load.Request;

/** The objects that the runs read and write. */
final class ConfigMaps {
  private ConfigMaps() {}

  static String in(String namespace) {
    return "/api/v1/namespaces/" + namespace + "/configmaps";
  }

  static String json(String name, int bytes) {
    return "{\"metadata\":{\"name\":\"%s\"},\"data\":{\"payload\":\"%s\"}}"
        .formatted(name, "x".repeat(bytes));
  }

  /** A create that the server reads and answers in full, but does not store. */
  static Request upload(String namespace, int bytes) {
    return Request.create(in(namespace) + "?dryRun=All", json("upload", bytes));
  }

  static Request watch(String namespace, String more) {
    return Request.get(in(namespace) + "?watch=true&resourceVersion=0" + more);
  }

  /** The same request from another caller, so that one connection can speak for a crowd. */
  static Request from(Request request, String token, String userAgent) {
    Map<String, String> headers = new HashMap<>(request.headers());
    headers.put("authorization", "Bearer " + token);
    headers.put("user-agent", userAgent);
    return new Request(request.method(), request.target(), headers, request.body());
  }
}
