package usher.cluster;

import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import usher.proxy.upstream.ApiClient;

/** The API groups that the server only passes on to other servers. */
public final class AggregatedApis extends Informer {
  /** The listener gets each as {@code group/version}. */
  public AggregatedApis(ApiClient api, Consumer<Set<String>> listener) {
    super("APIServices");
    source(
        api,
        Reflector.PAUSE,
        "/apis/apiregistration.k8s.io/v1/apiservices",
        services ->
            listener.accept(
                services.stream()
                    .filter(service -> service.at("/spec/service").isObject())
                    .map(
                        service ->
                            service.at("/spec/group").asString("")
                                + "/"
                                + service.at("/spec/version").asString(""))
                    .collect(Collectors.toUnmodifiableSet())));
  }

  @Override
  boolean isOptional() {
    return true;
  }

  @Override
  String fallback() {
    return "an aggregated API's time may count as the server's work";
  }
}
