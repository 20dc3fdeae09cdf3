package usher.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class ClientQuotaTest {
  @Test
  void aFloodGetsLessThanItsNeighbourWhoGetsLessThanAStranger() {
    Map<String, ClientQuota.Address> addresses = new ConcurrentHashMap<>();
    List<ClientQuota> all =
        List.of(
            new ClientQuota(addresses, "a"),
            new ClientQuota(addresses, "a"),
            new ClientQuota(addresses, "b"));

    all.get(0).addBytes(1 << 20);
    assertThat(all).map(ClientQuota::shareOfBytes).containsExactly(0.75, 0.9, 1.0);
    assertThat(all).map(ClientQuota::shareOfExchanges).containsOnly(1.0);

    all.get(0).addBytes(-(1 << 20));
    all.get(0).addExchanges(2000);
    assertThat(all).map(ClientQuota::shareOfBytes).containsOnly(1.0);
    assertThat(all).map(ClientQuota::shareOfExchanges).containsExactly(0.75, 0.9, 1.0);

    all.forEach(ClientQuota::close);
    assertThat(addresses).isEmpty();
  }
}
