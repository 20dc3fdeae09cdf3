package usher.cli;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import usher.admin.AdminServer;
import usher.admin.Routes;
import usher.admission.FlowControl;
import usher.config.Address;
import usher.config.RunningUsher;
import usher.config.Settings;
import usher.config.StateDir;
import usher.metrics.Metrics;

/** The admin port, wired to its token and its address. */
final class AdminPort implements AutoCloseable {
  private final Settings settings;
  private final Routes routes;
  private @Nullable AdminServer server;
  private Address address;

  AdminPort(
      Settings settings,
      StateDir state,
      BooleanSupplier ready,
      Metrics metrics,
      FlowControl flowControl)
      throws IOException {
    this.settings = settings;
    this.address = settings.admin().address();
    this.routes = new Routes(state.adminToken(), ready, metrics, flowControl);
  }

  /** To be added to before {@link #listen}. */
  Routes routes() {
    return routes;
  }

  void listen() throws IOException {
    server = Binder.bind("admin.address", address, at -> new AdminServer(at, routes));
    address = address.withPort(server.address().getPort());
  }

  String url() {
    return "http://" + address;
  }

  /** What commands need to find this usher. */
  RunningUsher describe(Address listen, String upstream) {
    var tls = settings.listen().tls();
    return new RunningUsher(listen, address, upstream, tls == null ? null : tls.certificate());
  }

  @Override
  public void close() {
    if (server != null) {
      server.close();
    }
  }
}
