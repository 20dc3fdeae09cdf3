package usher.testing;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import usher.lab.ControlPlane;

/**
 * Control planes for tests that cannot use the {@link SharedCluster}. Flags are {@code
 * --name=value}.
 */
public final class Planes {
  private Planes() {}

  /** It has its ports and credentials, and runs nothing yet. */
  public static ControlPlane prepare(String... flags) {
    return new ControlPlane(SharedCluster.programs(), List.of(), flags);
  }

  public static ControlPlane start(String... flags) {
    return start(prepare(flags));
  }

  /** Closes a plane that fails to start, since the caller never gets it. */
  public static ControlPlane start(ControlPlane plane) {
    try {
      plane.startServer();
      return plane;
    } catch (RuntimeException e) {
      plane.close();
      throw e;
    }
  }

  public static Path tokenKubeconfig(ControlPlane plane, URI server, String user) {
    return plane.pki().kubeconfig(server, user + "-token", "token: " + plane.pki().token(user));
  }
}
