package usher.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class HoldingsTest {
  @Test
  void aFloodGetsLessThanItsNeighbourWhoGetsLessThanAStranger() {
    Map<String, Holdings.Address> addresses = new ConcurrentHashMap<>();
    List<Holdings> all =
        List.of(
            new Holdings(addresses, "a"),
            new Holdings(addresses, "a"),
            new Holdings(addresses, "b"));

    all.get(0).addBytes(1 << 20);
    assertThat(all).map(Holdings::shareOfBytes).containsExactly(0.75, 0.9, 1.0);
    assertThat(all).map(Holdings::shareOfExchanges).containsOnly(1.0);

    all.get(0).addBytes(-(1 << 20));
    all.get(0).addExchanges(2000);
    assertThat(all).map(Holdings::shareOfBytes).containsOnly(1.0);
    assertThat(all).map(Holdings::shareOfExchanges).containsExactly(0.75, 0.9, 1.0);

    all.forEach(Holdings::close);
    assertThat(addresses).isEmpty();
  }
}
