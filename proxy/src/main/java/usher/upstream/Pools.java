package usher.upstream;

import io.netty.channel.EventLoop;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.identity.Presentation;

/** One event loop's connections to one server. Owned by that loop. */
final class Pools {
  private static final int PRESENTATIONS = Presentation.values().length;

  private final Backend backend;
  private final EventLoop loop;
  private final @Nullable Pool[] pools = new Pool[Lane.values().length * PRESENTATIONS];

  Pools(Backend backend, EventLoop loop) {
    this.backend = backend;
    this.loop = loop;
  }

  void open(Lane lane, Presentation presentation, StreamRequest request) {
    if (lane != Lane.BULK) {
      pool(lane, presentation).open(request);
    } else if (!pool(Lane.BULK, presentation).openIfFree(request)) {
      pool(Lane.LIST, presentation).open(request);
    }
  }

  void forEach(Consumer<Pool> action) {
    Arrays.stream(pools).filter(Objects::nonNull).forEach(action);
  }

  @SuppressWarnings("EnumOrdinal") // Only an index, never stored.
  private Pool pool(Lane lane, Presentation presentation) {
    int index = lane.ordinal() * PRESENTATIONS + presentation.ordinal();
    Pool pool = pools[index];
    if (pool == null) {
      pool = new Pool(backend, loop, lane, presentation);
      pools[index] = pool;
    }
    return pool;
  }
}
