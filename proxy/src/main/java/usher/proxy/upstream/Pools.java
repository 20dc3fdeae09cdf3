package usher.proxy.upstream;

import io.netty.channel.EventLoop;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.proxy.identity.Presentation;

/** One event loop's connections to one server. Owned by that loop. */
final class Pools {
  private static final int PRESENTATIONS = Presentation.values().length;

  private final Backend backend;
  private final EventLoop loop;
  private final @Nullable Pool[] pools = new Pool[TrafficClass.values().length * PRESENTATIONS];

  Pools(Backend backend, EventLoop loop) {
    this.backend = backend;
    this.loop = loop;
  }

  void open(TrafficClass lane, Presentation presentation, StreamRequest request) {
    if (lane != TrafficClass.BULK) {
      pool(lane, presentation).open(request);
    } else if (!pool(TrafficClass.BULK, presentation).openIfFree(request)) {
      pool(TrafficClass.LIST, presentation).open(request);
    }
  }

  void forEach(Consumer<Pool> action) {
    Arrays.stream(pools).filter(Objects::nonNull).forEach(action);
  }

  @SuppressWarnings("EnumOrdinal") // Only an index, never stored.
  private Pool pool(TrafficClass lane, Presentation presentation) {
    int index = lane.ordinal() * PRESENTATIONS + presentation.ordinal();
    Pool pool = pools[index];
    if (pool == null) {
      pool = new Pool(backend, loop, lane, presentation);
      pools[index] = pool;
    }
    return pool;
  }
}
