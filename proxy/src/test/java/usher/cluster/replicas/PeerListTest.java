package usher.cluster.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import usher.core.capacity.ReplicaShare;
import usher.core.watch.WatchKey;

class PeerListTest {
  private static final WatchKey PODS = new WatchKey("", "pods", "", "");
  private static final PeerList.Lease OTHER =
      new PeerList.Lease("a", "1", new Summary(30, 0, Map.of(PODS, 7)));

  private final PeerList peers = new PeerList();

  @ParameterizedTest
  @CsvSource({"0, 0, 0.5", "10, 30, 0.3", "0, 900, 0.1"})
  void sharesFollowDemandAndAddUpToOne(long own, long other, double expected) {
    Summary mine = new Summary(own, 0, Map.of());
    Summary theirs = new Summary(other, 0, Map.of());
    PeerList theirPeers = new PeerList();
    peers.read(List.of(new PeerList.Lease("a", "1", theirs)));
    theirPeers.read(List.of(new PeerList.Lease("b", "1", mine)));

    assertThat(peers.share(mine).cheap()).isCloseTo(expected, within(1e-9));
    assertThat(theirPeers.share(theirs).cheap()).isCloseTo(1 - expected, within(1e-9));
    assertThat(peers.share(mine).costly()).isEqualTo(0.5);
  }

  @Test
  void aLeaseThatStaysAsItIsDepartsWithItsCounts() {
    for (int i = 0; i < PeerList.READINGS_TO_DEPART; i++) {
      assertThat(peers.read(List.of(OTHER))).isEmpty();
      assertThat(peers.watches()).containsEntry(PODS, 7);
      assertThat(peers.isFirst("b")).isFalse();
    }

    assertThat(peers.read(List.of(OTHER))).containsExactly(OTHER);

    assertThat(peers.watches()).isEmpty();
    assertThat(peers.share(Summary.EMPTY)).isEqualTo(ReplicaShare.WHOLE);
    assertThat(peers.isFirst("b")).isTrue();
  }

  @Test
  void anOutageMakesNobodyDepart() {
    for (int i = 0; i < 3 * PeerList.READINGS_TO_DEPART; i++) {
      assertThat(peers.read(List.of(OTHER))).isEmpty();
      peers.readingFailed();
      assertThat(peers.others()).isOne();
    }
  }

  @Test
  void aSummaryIsBoundedAndKeepsTheMostWatched() {
    Map<WatchKey, Integer> watches = new LinkedHashMap<>(Map.of(PODS, 5000));
    for (int i = 0; i < Summary.MAX_KEYS; i++) {
      watches.put(new WatchKey("", "secrets", "\"é".repeat(100), "n" + i), 1);
    }

    String json = new Summary(3, 4, watches).toJson();

    assertThat(json.getBytes(UTF_8).length).isLessThanOrEqualTo(Summary.MAX_BYTES);
    assertThat(Summary.parse(json).watches()).containsEntry(PODS, 5000).hasSizeGreaterThan(10);
    assertThat(Summary.parse(json).costly()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "{", "[]", "{\"version\":2,\"cheap\":9}", "{\"version\":1,\"cheap\":-9}"})
  void aSummaryThatCannotBeUsedCountsAsEmpty(String text) {
    assertThat(Summary.parse(text)).isEqualTo(Summary.EMPTY);
  }
}
