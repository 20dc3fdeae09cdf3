package usher.cluster;

import java.util.List;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import usher.core.override.Rule;
import usher.proxy.upstream.ApiClient;

/** The cluster's Override objects. */
public final class ClusterOverrides extends Informer {
  public static final String TARGET = "/apis/" + Rule.API_GROUP + "/v1/overrides";

  /** The listener gets all the objects at each change, and may block. */
  public ClusterOverrides(ApiClient api, Consumer<List<JsonNode>> listener) {
    super("Overrides");
    source(api, Reflector.PAUSE, TARGET, listener::accept);
  }

  @Override
  String fallback() {
    return "using the last ones seen, and keeping new rules on this replica";
  }
}
