package usher.admission;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The requests that are waiting or at the server, so that a new rule or mode can reach them. The
 * links are in the members, so joining and leaving allocate nothing. Used under the monitor.
 */
final class Roster<T extends Roster.Member<T>> {
  private @Nullable T newest;

  /** Something that is on at most one roster. */
  abstract static class Member<T extends Member<T>> {
    @Nullable T older;
    @Nullable T newer;
  }

  void add(T member) {
    member.older = newest;
    if (newest != null) {
      newest.newer = member;
    }
    newest = member;
  }

  /** Does nothing for a member that has left already. */
  void remove(T member) {
    if (member.older != null) {
      member.older.newer = member.newer;
    }
    if (member.newer != null) {
      member.newer.older = member.older;
    } else if (member.equals(newest)) {
      newest = member.older;
    }
    member.older = null;
    member.newer = null;
  }

  /** A copy, so members may leave while it is walked. */
  List<T> newestFirst() {
    List<T> members = new ArrayList<>();
    for (T member = newest; member != null; member = member.older) {
      members.add(member);
    }
    return members;
  }
}
