package usher.e2e;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import usher.lab.Api;
import usher.lab.ControlPlane;
import usher.testing.SharedCluster;

/**
 * The control plane of the end-to-end tests. It is not the shared one, since they give it nodes,
 * controllers and an aggregated API, which other tests would notice.
 */
final class Cluster {
  static final ControlPlane PLANE =
      SharedCluster.startAlike(
          "--kubelet-client-certificate=admin.crt", "--kubelet-client-key=admin.key");

  /** Goes straight to the server. */
  static final Api ADMIN = PLANE.admin();

  private static final AtomicInteger names = new AtomicInteger();

  private Cluster() {}

  static String uniqueName(String prefix) {
    return prefix + "-" + names.incrementAndGet();
  }

  static String namespace(String prefix) {
    String name = uniqueName(prefix);
    ADMIN.createNamespace(name);
    return name;
  }

  /** Waits long enough for a loaded machine. */
  static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(60));
  }
}
