package usher.core.admission;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The requests that are waiting or at the server, so that a new rule or mode can reach them. The
 * links are in the entrants, so joining and leaving allocate nothing. Used under the monitor.
 */
final class Roster {
  private @Nullable Entrant newest;

  void add(Entrant entrant) {
    entrant.older = newest;
    if (newest != null) {
      newest.newer = entrant;
    }
    newest = entrant;
  }

  /** Does nothing for one that has left already. */
  void remove(Entrant entrant) {
    if (entrant.older != null) {
      entrant.older.newer = entrant.newer;
    }
    if (entrant.newer != null) {
      entrant.newer.older = entrant.older;
    } else if (entrant.equals(newest)) {
      newest = entrant.older;
    }
    entrant.older = null;
    entrant.newer = null;
  }

  /** A copy, so entrants may leave while it is walked. */
  List<Entrant> newestFirst() {
    List<Entrant> entrants = new ArrayList<>();
    for (Entrant entrant = newest; entrant != null; entrant = entrant.older) {
      entrants.add(entrant);
    }
    return entrants;
  }
}
