package usher.wire;

import static io.netty.handler.codec.http2.Http2FrameTypes.CONTINUATION;
import static io.netty.handler.codec.http2.Http2FrameTypes.DATA;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.PRIORITY;
import static io.netty.handler.codec.http2.Http2FrameTypes.PUSH_PROMISE;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.SETTINGS;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of the protocol, frame by frame. */
class Http2ServerTest {
  private static final int END_STREAM = 1;
  private static final int END_HEADERS = 4;
  private static final int PADDED = 8;

  private record Frame(int type, int flags, int id, ByteBuf payload) {}

  private final List<Stream> streams = new ArrayList<>();
  private final List<String> heard = new ArrayList<>();
  private final DefaultHttp2HeadersEncoder hpack = new DefaultHttp2HeadersEncoder();
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private Connection.Inbound server;
  private boolean socketFull;

  @BeforeEach
  void connect() {
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void flush(ChannelHandlerContext ctx) {
                if (!socketFull) {
                  ctx.flush();
                }
              }
            });
    server =
        Connections.serve(channel, "h2", new InboundLimits(1000, 100_000, 10, 50), this::accept);
    ByteBuf preface = Http2CodecUtil.connectionPrefaceBuf();
    while (preface.isReadable()) {
      channel.writeInbound(Unpooled.buffer().writeByte(preface.readByte()));
    }
    send(SETTINGS, 0, 0, Unpooled.EMPTY_BUFFER);
    assertThat(received()).extracting(Frame::type).contains((int) SETTINGS);
  }

  @AfterEach
  void close() {
    channel.finishAndReleaseAll();
  }

  @ParameterizedTest
  @CsvSource({
    "5, 4, malformed 400",
    "5, 6, malformed 400",
    "5x, 5, malformed 400",
    "'5, 6', 5, malformed 400",
    "-1, 1, malformed 400",
    "5, 5, data 5 end",
    "'5, 5', 5, data 5 end"
  })
  void aBodyMustHaveItsDeclaredLength(String declared, int sent, String outcome) throws Exception {
    headers(1, post().add("content-length", declared), 0);
    send(DATA, END_STREAM, 1, zeros(sent));
    assertThat(heard).last().isEqualTo(outcome);
  }

  @Test
  void aDeclaredBodyCannotBeLeftOutOrEndedByTrailers() throws Exception {
    headers(1, post().add("content-length", "5"), END_STREAM);
    headers(3, post().add("content-length", "5"), 0);
    headers(3, new DefaultHttp2Headers().add("x", "y"), END_STREAM);
    assertThat(heard).containsExactly("malformed 400", "headers", "malformed 400");
  }

  @Test
  void trailersEndTheStreamAndHaveNoPseudoHeaders() throws Exception {
    headers(1, post(), 0);
    headers(1, new DefaultHttp2Headers().add("x", "y"), 0);
    headers(3, post(), 0);
    headers(3, post(), END_STREAM);
    assertThat(heard).containsExactly("headers", "malformed 400", "headers", "malformed 400");
  }

  @Test
  void dataBeyondTheWindowOrAfterTheEndResetsOnlyThatStream() throws Exception {
    headers(1, post(), 0);
    for (int i = 0; i < 4; i++) {
      send(DATA, 0, 1, zeros(16_384));
    }
    headers(3, post(), END_STREAM);
    send(DATA, 0, 3, zeros(1));
    send(DATA, 0, 1, zeros(1));

    assertThat(received()).map(f -> f.type() + " " + f.id()).containsExactly("3 1", "3 3");
    assertThat(heard).filteredOn("closed RESET"::equals).hasSize(2);
    assertThat(channel.isOpen()).isTrue();
  }

  @Test
  void paddingIsGivenBack() throws Exception {
    headers(1, post(), 0);
    for (int i = 0; i < 1000; i++) {
      send(DATA, PADDED, 1, Unpooled.buffer().writeByte(255).writeZero(256));
    }
    assertThat(received()).extracting(Frame::type).containsOnly((int) WINDOW_UPDATE);
    assertThat(heard).filteredOn("data 1"::equals).hasSize(1000);
  }

  @ParameterizedTest
  @CsvSource({"0, 7", "3, 7", "8, 7", "0, 2"})
  void aFrameOfAStreamThatHasNotBegunEndsTheConnection(int type, int id) {
    send(type, 0, id, Unpooled.buffer().writeInt(1));
    assertWentAway(Http2Error.PROTOCOL_ERROR);
  }

  @ParameterizedTest
  @ValueSource(bytes = {PRIORITY, WINDOW_UPDATE, PUSH_PROMISE})
  void aFaultyFrameThatIsNoRequestBeginsNoStream(byte type) throws Exception {
    sendFaulty(type, 7);
    assertThat(streams).isEmpty();
    assertThat(received()).last().matches(f -> f.type() == GO_AWAY && f.payload().getInt(0) == 0);
  }

  @ParameterizedTest
  @ValueSource(bytes = {PRIORITY, WINDOW_UPDATE})
  void aFaultyFrameThatIsNoRequestResetsItsStream(byte type) throws Exception {
    headers(1, post(), END_STREAM);
    sendFaulty(type, 1);
    assertThat(received()).singleElement().matches(f -> isReset(f, 1, Http2Error.INTERNAL_ERROR));
    assertThat(heard).containsExactly("headers", "closed RESET");
  }

  @Test
  void aStreamsNumberIsNotUsedTwice() throws Exception {
    headers(3, post(), END_STREAM);
    send(RST_STREAM, 0, 3, Unpooled.buffer().writeInt(8));
    headers(3, post(), END_STREAM);
    headers(1, post(), END_STREAM);
    assertThat(streams).hasSize(1);
  }

  @Test
  void aBodyKeepsToBothWindowsAndFollowsTheirChanges() throws Exception {
    send(SETTINGS, 0, 0, Unpooled.buffer().writeShort(4).writeInt(10));
    headers(1, post(), END_STREAM);
    streams.get(0).writeData(zeros(100_000));
    streams.get(0).end();
    assertThat(dataBytes()).isEqualTo(10);
    assertThat(streams.get(0).isBlocked()).isTrue();

    send(SETTINGS, 0, 0, Unpooled.buffer().writeShort(4).writeInt(5));
    send(WINDOW_UPDATE, 0, 1, Unpooled.buffer().writeInt(7));
    assertThat(dataBytes()).isEqualTo(2);
    send(SETTINGS, 0, 0, Unpooled.buffer().writeShort(4).writeInt(1 << 20));
    assertThat(dataBytes()).isEqualTo(65_535 - 12);
    send(WINDOW_UPDATE, 0, 0, Unpooled.buffer().writeInt(1 << 20));
    assertThat(dataBytes()).isEqualTo(100_000 - 65_535);
    assertThat(heard).last().isEqualTo("closed COMPLETE");
  }

  @Test
  void aWindowCannotOverflow() {
    send(WINDOW_UPDATE, 0, 0, Unpooled.buffer().writeInt(Integer.MAX_VALUE));
    assertWentAway(Http2Error.FLOW_CONTROL_ERROR);
  }

  @Test
  void streamsThatWaitForTheConnectionTakeTurns() throws Exception {
    headers(1, post(), END_STREAM);
    headers(3, post(), END_STREAM);
    streams.get(0).writeData(zeros(65_535));
    send(WINDOW_UPDATE, 0, 1, Unpooled.buffer().writeInt(1 << 20));
    streams.forEach(stream -> stream.writeData(zeros(60_000)));
    received();

    send(WINDOW_UPDATE, 0, 0, Unpooled.buffer().writeInt(60_000));

    assertThat(received()).extracting(Frame::id).containsExactly(1, 3, 1, 3);
  }

  @Test
  void largeHeadersAreContinuedAndOnlyTheirOwnStreamEndsWithThem() throws Exception {
    headers(1, post(), END_STREAM);
    Http2Headers large = new DefaultHttp2Headers().status("200").add("x", "y".repeat(40_000));
    streams.get(0).writeHeaders(large, true);

    List<Frame> frames = received();

    assertThat(frames)
        .map(f -> f.type() + " " + f.flags())
        .containsExactly(
            HEADERS + " " + END_STREAM, CONTINUATION + " 0", CONTINUATION + " " + END_HEADERS);
    ByteBuf block = Unpooled.buffer();
    frames.forEach(frame -> block.writeBytes(frame.payload()));
    assertThat(
            new DefaultHttp2HeadersDecoder(true, 100_000).decodeHeaders(1, block).get("x").length())
        .isEqualTo(40_000);
  }

  @Test
  void theEndGoesOnTheRightStreamsData() throws Exception {
    headers(1, post(), END_STREAM);
    headers(3, post(), END_STREAM);
    streams.forEach(stream -> stream.writeData(zeros(3)));
    streams.get(1).end();
    streams.get(0).end();
    assertThat(received())
        .map(f -> f.id() + " " + f.payload().readableBytes() + " " + f.flags())
        .containsExactly("1 3 0", "3 3 1", "1 0 1");
  }

  @Test
  void aClientThatPingsAndDoesNotReadIsNotReadEither() {
    socketFull = true;
    int pings = 0;
    for (; pings < 100_000 && channel.config().isAutoRead(); pings++) {
      send(PING, 0, 0, zeros(8));
    }
    assertThat(pings).isLessThan(5000);

    socketFull = false;
    channel.flush();

    assertThat(received()).hasSize(pings);
    assertThat(channel.config().isAutoRead()).isTrue();
  }

  @Test
  void aStalledBatchIsCountedUntilItHasGoneThoughItsStreamWasReset() throws Exception {
    headers(1, post(), END_STREAM);
    socketFull = true;
    streams.get(0).writeData(zeros(60_000));
    channel.runPendingTasks();
    streams.get(0).reset();
    assertThat(server.stalledBytes()).isBetween(60_000, 60_100);
    socketFull = false;
    channel.flush();
    channel.runPendingTasks();
    assertThat(server.stalledBytes()).isZero();
  }

  @Test
  void aSlowReaderGetsSmallBatches() throws Exception {
    send(SETTINGS, 0, 0, Unpooled.buffer().writeShort(4).writeInt(1 << 20));
    send(WINDOW_UPDATE, 0, 0, Unpooled.buffer().writeInt(1 << 20));
    headers(1, post(), END_STREAM);
    socketFull = true;
    streams.get(0).writeData(zeros(1 << 20));
    channel.runPendingTasks();
    int before = streams.get(0).progress();
    channel.unsafe().flush();
    channel.runPendingTasks();
    assertThat(server.stalledBytes()).isBetween(1, 33_000);
    assertThat(streams.get(0).progress()).isNotEqualTo(before);
  }

  @Test
  void aFailedAllocationSendsNoByteTwice() throws Exception {
    headers(1, post(), END_STREAM);
    streams.get(0).writeData(zeros(100));
    failAllocations();
    assertThatThrownBy(() -> streams.get(0).writeData(zeros(16_000))).hasMessage("no memory");
    assertThat(dataBytes()).isEqualTo(100);
  }

  @Test
  void aFailedAllocationInAStreamsTurnClosesTheConnection() throws Exception {
    headers(1, post(), END_STREAM);
    streams.get(0).writeData(zeros(100_000));
    received();
    send(WINDOW_UPDATE, 0, 1, Unpooled.buffer().writeInt(1 << 20));
    failAllocations();
    assertThatThrownBy(() -> send(WINDOW_UPDATE, 0, 0, Unpooled.buffer().writeInt(1 << 20)))
        .hasMessage("no memory");
    assertThat(channel.isOpen()).isFalse();
  }

  @Test
  void aHeadThatIsNotDecodedEndsTheConnection() throws Exception {
    ByteBuf dependsOnItself = Unpooled.buffer().writeInt(1).writeByte(0);
    hpack.encodeHeaders(1, post().add("x", "y"), dependsOnItself);
    send(HEADERS, END_HEADERS | Http2Flags.PRIORITY, 1, dependsOnItself);
    assertWentAway(Http2Error.PROTOCOL_ERROR);
  }

  @Test
  void endlessSettingsEndTheConnection() {
    for (int i = 0; i < 60 && channel.isOpen(); i++) {
      send(SETTINGS, 0, 0, Unpooled.EMPTY_BUFFER);
    }
    assertWentAway(Http2Error.ENHANCE_YOUR_CALM);
  }

  @Test
  void afterGoAwayNewStreamsAreIgnoredAndOpenOnesGoOn() throws Exception {
    headers(1, post(), 0);
    server.drain();
    headers(3, post(), 0);
    send(DATA, 0, 3, zeros(1));
    send(DATA, END_STREAM, 1, zeros(2));

    assertThat(received())
        .singleElement()
        .matches(f -> f.type() == GO_AWAY && f.payload().getInt(0) == 1);
    assertThat(heard).containsExactly("headers", "data 2 end");
  }

  /** Each is a fault of the stream to Netty's parser. */
  private void sendFaulty(byte type, int id) throws Http2Exception {
    switch (type) {
      case PRIORITY -> send(type, 0, id, Unpooled.buffer().writeInt(id).writeByte(0));
      case WINDOW_UPDATE -> send(type, 0, id, zeros(4));
      default -> {
        ByteBuf promise = Unpooled.buffer().writeInt(2);
        hpack.encodeHeaders(id, post().add("connection", "close"), promise);
        send(type, END_HEADERS, id, promise);
      }
    }
  }

  private static boolean isReset(Frame frame, int id, Http2Error code) {
    return frame.type() == RST_STREAM
        && frame.id() == id
        && frame.payload().getInt(0) == code.code();
  }

  private void assertWentAway(Http2Error code) {
    assertThat(received())
        .last()
        .matches(f -> f.type() == GO_AWAY && f.payload().getInt(4) == code.code());
    assertThat(channel.isOpen()).isFalse();
  }

  private void failAllocations() {
    channel
        .config()
        .setAllocator(
            new AbstractByteBufAllocator() {
              @Override
              protected ByteBuf newHeapBuffer(int size, int most) {
                return Unpooled.buffer(size, most);
              }

              @Override
              protected ByteBuf newDirectBuffer(int size, int most) {
                throw new IllegalStateException("no memory");
              }

              @Override
              public boolean isDirectBufferPooled() {
                return false;
              }
            });
  }

  private int dataBytes() {
    return received().stream()
        .filter(f -> f.type() == DATA)
        .mapToInt(f -> f.payload().readableBytes())
        .sum();
  }

  private List<Frame> received() {
    channel.runPendingTasks();
    ByteBuf all = Unpooled.buffer();
    for (ByteBuf part = channel.readOutbound(); part != null; part = channel.readOutbound()) {
      all.writeBytes(ByteBufUtil.getBytes(part));
      part.release();
    }
    List<Frame> frames = new ArrayList<>();
    while (all.isReadable()) {
      int length = all.readMedium();
      frames.add(new Frame(all.readByte(), all.readByte(), all.readInt(), all.readSlice(length)));
    }
    return frames;
  }

  private void headers(int id, Http2Headers headers, int flags) throws Http2Exception {
    ByteBuf block = Unpooled.buffer();
    hpack.encodeHeaders(id, headers, block);
    send(HEADERS, flags | END_HEADERS, id, block);
  }

  private void send(int type, int flags, int id, ByteBuf payload) {
    ByteBuf frame = Unpooled.buffer().writeMedium(payload.readableBytes());
    channel.writeInbound(frame.writeByte(type).writeByte(flags).writeInt(id).writeBytes(payload));
  }

  private static ByteBuf zeros(int count) {
    return Unpooled.wrappedBuffer(new byte[count]);
  }

  private static Http2Headers post() {
    return new DefaultHttp2Headers().method("POST").scheme("https").path("/");
  }

  private void accept(Stream stream) {
    streams.add(stream);
    stream.listen(
        new StreamListener() {
          @Override
          public void onHeaders(Http2Headers headers, boolean end) {
            heard.add("headers");
          }

          @Override
          public void onData(ByteBuf data, boolean end) {
            heard.add("data " + data.readableBytes() + (end ? " end" : ""));
          }

          @Override
          public void onMalformed(int status, String problem) {
            heard.add("malformed " + status);
          }

          @Override
          public void onClosed(Ending ending) {
            heard.add("closed " + ending);
          }
        });
  }
}
