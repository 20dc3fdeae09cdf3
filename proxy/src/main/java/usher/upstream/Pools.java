package usher.upstream;

import io.netty.channel.EventLoop;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.identity.Presentation;

/** One event loop's connections to the server. Owned by that loop. */
public final class Pools {
  private static final int PRESENTATIONS = Presentation.values().length;

  private final Upstream upstream;
  private final EventLoop loop;
  private final @Nullable Pool[] pools = new Pool[Lane.values().length * PRESENTATIONS];

  Pools(Upstream upstream, EventLoop loop) {
    this.upstream = upstream;
    this.loop = loop;
  }

  @SuppressWarnings("EnumOrdinal") // Only an index, never stored.
  public void open(Lane lane, Presentation presentation, StreamRequest request) {
    int index = lane.ordinal() * PRESENTATIONS + presentation.ordinal();
    Pool pool = pools[index];
    if (pool == null) {
      pool = new Pool(upstream, loop, lane, presentation);
      pools[index] = pool;
    }
    pool.open(request);
  }

  void forEach(Consumer<Pool> action) {
    Arrays.stream(pools).filter(Objects::nonNull).forEach(action);
  }
}
