package usher.endurance;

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
}
