package usher.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static usher.relay.rig.Rig.AUTHORITY;

import io.netty.handler.ssl.OpenSsl;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import usher.credentials.ClusterAccess.Endpoint;
import usher.relay.rig.Peer;
import usher.relay.rig.Rig;
import usher.relay.rig.ScriptedServer;
import usher.relay.rig.Tls;
import usher.testing.Keys;

@EnabledIf("hasBoringSsl")
class TlsFallbackTest {
  private final ScriptedServer server = new ScriptedServer(Peer.Version.HTTP2);
  private final EventLoops loops = new EventLoops(1);
  private final AtomicLong now = new AtomicLong();
  private final AtomicInteger tries = new AtomicInteger();
  private final TlsFallback fallback =
      new TlsFallback(
          new Dialer(loops, this::endpoint, InetAddress::getAllByName, channel -> {}), now::get);

  static boolean hasBoringSsl() {
    return OpenSsl.isAvailable();
  }

  @AfterEach
  void stop() {
    fallback.close();
    loops.close();
    server.close();
  }

  @Test
  void aServerThatSuitsBoringSslTakesOneTry() throws Exception {
    assertThat(triesToConnect()).isEqualTo(1);
  }

  @Test
  void theNeedForTheJdkIsRememberedForTenMinutes() throws Exception {
    server.tls =
        Tls.context(AUTHORITY.certificate(), Keys.rekeyed(Rig.SERVING, "Ed25519", AUTHORITY));
    assertThat(triesToConnect()).isEqualTo(2);

    now.addAndGet(Duration.ofMinutes(10).toNanos() - 1);
    assertThat(triesToConnect()).isEqualTo(1);

    now.incrementAndGet();
    assertThat(triesToConnect()).isEqualTo(2);
  }

  private int triesToConnect() throws Exception {
    TlsProfile profile =
        new TlsProfile(List.of(AUTHORITY.certificate()), false, null, Lane.Transport.HTTP1, false);
    fallback.dial(loops.group().next(), profile).get(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    return tries.getAndSet(0);
  }

  /** The dialer asks once for each try. */
  private Endpoint endpoint() {
    tries.incrementAndGet();
    return new Endpoint(server.url(), null, null, false);
  }
}
