package usher.proxy.relay;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import usher.core.request.RequestInfo;
import usher.core.request.User;

/**
 * Who hears what becomes of requests. They are called on event loops, so they must never wait.
 *
 * @param reports hears of every request as it ends; null spares the work of keeping track
 */
public record Observers(Refusals refusals, @Nullable Consumer<Report> reports) {

  /** Hears of the refusals that were not admission's. */
  public interface Refusals {
    /** {@code asked} is whether the request had already been put to admission. */
    void refused(RequestInfo request, User user, String userAgent, boolean asked);
  }
}
