package usher.ops.flows;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import usher.core.request.RequestInfo;

/** One client's numbers, or those of the clients that were merged to make room. Not thread-safe. */
final class Row {
  static final int MAX_KINDS = 16;
  private static final int MAX_GROUP_CHARS = 2048;

  final Client client;
  final Client fleet;
  final boolean merged;
  final Tally tally;
  final List<KindTally> kinds = new ArrayList<>(2);
  List<String> groups = List.of();

  /** Since the table last made room. */
  long recentRequests;

  long recentWorkNanos;
  long recentBytes;

  /** The row that took over its numbers when it left the table. */
  @Nullable Row mergedInto;

  private Row(Client client, Client fleet, boolean merged, Tally tally) {
    this.client = client;
    this.fleet = fleet;
    this.merged = merged;
    this.tally = tally;
  }

  static Row of(Client client) {
    return new Row(client, client.fleet(), false, new Tally());
  }

  static Row mergedOf(Client fleet) {
    return new Row(fleet, fleet, true, new Tally());
  }

  /** A new kind displaces the lightest, so a client's costly kinds stay however many it has. */
  KindTally kind(long key, RequestInfo request, List<String> callersGroups, long moment) {
    for (int i = 0; i < kinds.size(); i++) {
      if (kinds.get(i).key == key) {
        return kinds.get(i);
      }
    }
    if (kinds.size() == MAX_KINDS) {
      kinds.remove(lightest(moment));
    }
    KindTally kind = new KindTally(key, RequestKind.of(request), new Tally());
    kinds.add(kind);
    groups = firstOf(callersGroups);
    return kind;
  }

  Row copy(long moment) {
    Row copy = new Row(client, fleet, merged, tally.copy(moment));
    copy.groups = groups;
    for (KindTally kind : kinds) {
      if (!kind.tally.at(moment).isIdle()) {
        copy.kinds.add(kind.copy(moment));
      }
    }
    return copy;
  }

  /** Adds a copy of the same client's row from another ledger. */
  Row absorb(Row other, long moment) {
    tally.at(moment).absorb(other.tally.at(moment));
    for (KindTally more : other.kinds) {
      KindTally same = kinds.stream().filter(each -> each.key == more.key).findAny().orElse(null);
      if (same == null) {
        kinds.add(more);
      } else {
        same.tally.at(moment);
        more.tally.at(moment);
        same.absorb(more);
      }
    }
    return this;
  }

  private int lightest(long moment) {
    int lightest = 0;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < kinds.size(); i++) {
      kinds.get(i).tally.at(moment);
      long weight = kinds.get(i).weight();
      if (weight < least) {
        least = weight;
        lightest = i;
      }
    }
    return lightest;
  }

  private static List<String> firstOf(List<String> groups) {
    int chars = 0;
    for (int i = 0; i < groups.size(); i++) {
      chars += 16 + groups.get(i).length();
      if (chars > MAX_GROUP_CHARS) {
        return List.copyOf(groups.subList(0, i));
      }
    }
    return groups;
  }
}
