package usher.proxy.upstream;

import java.net.URI;
import java.util.List;
import usher.core.placement.Spread;

/**
 * The API servers to use.
 *
 * @param servers empty for the one that the kubeconfig names
 */
public record ServerList(List<Entry> servers, Spread spread) {
  public static final ServerList FROM_KUBECONFIG = new ServerList(List.of(), Spread.DEFAULT);

  /** The zone may be empty. */
  public record Entry(URI url, String zone) {}
}
