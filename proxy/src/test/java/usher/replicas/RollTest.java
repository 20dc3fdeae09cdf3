package usher.replicas;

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
import usher.capacity.Share;
import usher.watch.WatchKey;

class RollTest {
  private static final WatchKey PODS = new WatchKey("", "pods", "", "");
  private static final Roll.Lease OTHER =
      new Roll.Lease("a", "1", new Summary(30, 0, Map.of(PODS, 7)));

  private final Roll roll = new Roll();

  @ParameterizedTest
  @CsvSource({"0, 0, 0.5", "10, 30, 0.3", "0, 900, 0.1"})
  void sharesFollowDemandAndAddUpToOne(long own, long other, double expected) {
    Summary mine = new Summary(own, 0, Map.of());
    Summary theirs = new Summary(other, 0, Map.of());
    Roll theirRoll = new Roll();
    roll.read(List.of(new Roll.Lease("a", "1", theirs)));
    theirRoll.read(List.of(new Roll.Lease("b", "1", mine)));

    assertThat(roll.share(mine).cheap()).isCloseTo(expected, within(1e-9));
    assertThat(theirRoll.share(theirs).cheap()).isCloseTo(1 - expected, within(1e-9));
    assertThat(roll.share(mine).costly()).isEqualTo(0.5);
  }

  @Test
  void aLeaseThatStaysAsItIsDepartsWithItsCounts() {
    for (int i = 0; i < Roll.READINGS_TO_DEPART; i++) {
      assertThat(roll.read(List.of(OTHER))).isEmpty();
      assertThat(roll.watches()).containsEntry(PODS, 7);
      assertThat(roll.isFirst("b")).isFalse();
    }

    assertThat(roll.read(List.of(OTHER))).containsExactly(OTHER);

    assertThat(roll.watches()).isEmpty();
    assertThat(roll.share(Summary.EMPTY)).isEqualTo(Share.WHOLE);
    assertThat(roll.isFirst("b")).isTrue();
  }

  @Test
  void anOutageMakesNobodyDepart() {
    for (int i = 0; i < 3 * Roll.READINGS_TO_DEPART; i++) {
      assertThat(roll.read(List.of(OTHER))).isEmpty();
      roll.readingFailed();
      assertThat(roll.others()).isOne();
    }
  }

  @Test
  void aSummaryIsBoundedAndKeepsTheMostWatched() {
    Map<WatchKey, Integer> watches = new LinkedHashMap<>(Map.of(PODS, 5000));
    for (int i = 0; i < Summary.MOST_KEYS; i++) {
      watches.put(new WatchKey("", "secrets", "\"é".repeat(100), "n" + i), 1);
    }

    String json = new Summary(3, 4, watches).toJson();

    assertThat(json.getBytes(UTF_8).length).isLessThanOrEqualTo(Summary.MOST_BYTES);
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
