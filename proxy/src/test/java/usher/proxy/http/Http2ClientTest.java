package usher.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class Http2ClientTest {
  @Test
  void cancelledRequestsCannotPileUpBeforeAServerThatIsNotReading() {
    EmbeddedChannel channel =
        new EmbeddedChannel(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void flush(ChannelHandlerContext ctx) {}
            });
    AtomicInteger offers = new AtomicInteger();
    Connection.Outbound client = Connections.connect(channel, "h2", offers::incrementAndGet);
    int sent = 0;
    for (; sent < 100 && client.room() > 0; sent++) {
      Stream stream = client.open();
      stream.writeHeaders(
          new DefaultHttp2Headers().method("GET").path("/" + "x".repeat(100_000)), true);
      stream.reset();
      channel.runPendingTasks();
    }
    assertThat(sent).isEqualTo(11);

    offers.set(0);
    for (int batch = 0; batch < 2; batch++) {
      channel.unsafe().flush();
      channel.runPendingTasks();
    }
    assertThat(offers).hasPositiveValue();
    assertThat(client.room()).isPositive();
    channel.finishAndReleaseAll();
  }
}
