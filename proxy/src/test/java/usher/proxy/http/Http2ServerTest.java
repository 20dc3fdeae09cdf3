package usher.proxy.http;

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
import java.util.function.IntFunction;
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

  /** More than the frames that may come unearned, even if a new period begins among them. */
  private static final int FLOOD = 25_000;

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
  void aRequestMustHaveAScheme() throws Exception {
    headers(1, new DefaultHttp2Headers().method("GET").path("/"), END_STREAM);
    assertThat(heard).containsExactly("malformed 400");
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

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aStreamsNumberIsNotUsedTwiceOrOutOfOrder(int id) throws Exception {
    headers(3, post(), END_STREAM);
    send(RST_STREAM, 0, 3, Unpooled.buffer().writeInt(8));
    headers(id, post(), END_STREAM);
    assertThat(streams).hasSize(1);
    assertWentAway(Http2Error.PROTOCOL_ERROR);
  }

  @Test
  void dataAfterTheClientsOwnResetGetsOneReset() throws Exception {
    headers(1, post(), 0);
    send(RST_STREAM, 0, 1, Unpooled.buffer().writeInt(8));
    send(DATA, 0, 1, zeros(1));
    send(DATA, 0, 1, zeros(1));
    assertThat(received()).singleElement().matches(f -> isReset(f, 1, Http2Error.STREAM_CLOSED));
  }

  @Test
  void framesThatCrossedAResetAreDropped() throws Exception {
    headers(1, post(), 0);
    headers(3, post(), 0);
    streams.get(1).reset();
    streams.get(0).reset();
    received();
    for (int id : new int[] {1, 3}) {
      send(DATA, 0, id, zeros(1));
      headers(id, new DefaultHttp2Headers().add("x", "y"), END_STREAM);
    }
    assertThat(received()).isEmpty();
    assertThat(channel.isOpen()).isTrue();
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

  /** Stream 1 is open, 3 is malformed, 5 is answered, and usher has reset 7. */
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "empty DATA, 0, 0, 1, ''",
    "DATA of only padding, 0, 8, 1, 020000",
    "DATA of a malformed request, 0, 0, 3, 00",
    "DATA of an answered request, 0, 0, 5, 00",
    "DATA of a closed stream, 0, 0, 7, 00",
    "the end of a closed stream, 0, 1, 7, ''",
    "HEADERS of a closed stream, 1, 5, 7, 838784",
    "trailers that do not end, 1, 4, 3, ''",
    "PRIORITY, 2, 0, 1, 0000000000",
    "PRIORITY of an idle stream, 2, 0, 99, 0000000000",
    "faulty PRIORITY, 2, 0, 7, 00",
    "SETTINGS acks, 4, 1, 0, ''",
    "PING, 6, 0, 0, 0000000000000000",
    "PING acks, 6, 1, 0, 0000000000000000",
    "GOAWAY, 7, 0, 0, 0000000000000000",
    "WINDOW_UPDATE of the connection, 8, 0, 0, 00000001",
    "WINDOW_UPDATE of a stream, 8, 0, 1, 00000001",
    "WINDOW_UPDATE of a closed stream, 8, 0, 7, 00000001",
    "faulty WINDOW_UPDATE, 8, 0, 7, 00000000",
    "an unknown type, 99, 0, 0, ''"
  })
  void endlessFramesThatAskForNothingEndTheConnection(
      String name, int type, int flags, int id, String payload) throws Exception {
    headers(1, post(), 0);
    headers(3, post().add("content-length", "x"), 0);
    headers(5, post(), 0);
    headers(7, post(), 0);
    channel.freezeTime();
    streams.get(2).writeHeaders(new DefaultHttp2Headers().status("200"), true);
    streams.get(3).reset();
    received();

    byte[] bytes = ByteBufUtil.decodeHexDump(payload);
    flood(i -> frame(type, flags, id, Unpooled.wrappedBuffer(bytes)));

    assertWentAway(Http2Error.ENHANCE_YOUR_CALM);
  }

  @Test
  void endlessRequestsAfterGoAwayEndTheConnection() throws Exception {
    headers(1, post(), 0);
    server.drain();
    flood(i -> frame(HEADERS, END_HEADERS, 3 + 2 * i, indexedPost()));
    assertWentAway(Http2Error.ENHANCE_YOUR_CALM);
  }

  /** Netty ends a head that has more than 16 of them. */
  @Test
  void emptyContinuationsCountAcrossHeads() {
    for (int id = 1; id < 6000 && channel.isOpen(); id += 2) {
      ByteBuf head = frame(HEADERS, END_STREAM, id, indexedPost());
      for (int left = 14; left >= 0; left--) {
        head.writeBytes(frame(CONTINUATION, left == 0 ? END_HEADERS : 0, id, zeros(0)));
      }
      channel.writeInbound(head);
      answerLast();
    }
    assertWentAway(Http2Error.ENHANCE_YOUR_CALM);
  }

  @Test
  void aBodyMayComeInAnyNumberOfFrames() throws Exception {
    headers(1, post(), 0);
    flood(i -> frame(DATA, 0, 1, zeros(1)));
    assertThat(heard).filteredOn("data 1"::equals).hasSize(FLOOD);
  }

  @Test
  void anUploadMayGoOnAfterItsAnswer() throws Exception {
    headers(1, post(), 0);
    channel.freezeTime();
    answerLast();
    flood(i -> frame(DATA, 0, 1, zeros(1024)));
    assertThat(channel.isOpen()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"100, 1", "16384, 16"})
  void aReaderMayGiveWindowBackAndPingAfterEachRead(int frameBytes, int reads) throws Exception {
    headers(1, post(), END_STREAM);
    for (int i = 0; i < FLOOD / reads / 2; i++) {
      streams.get(0).writeData(zeros(frameBytes));
      assertThat(dataBytes()).isEqualTo(frameBytes);
      ByteBuf replies = Unpooled.buffer();
      for (int read = 0; read < reads; read++) {
        replies
            .writeBytes(frame(WINDOW_UPDATE, 0, 0, Unpooled.copyInt(frameBytes / reads)))
            .writeBytes(frame(WINDOW_UPDATE, 0, 1, Unpooled.copyInt(frameBytes / reads)))
            .writeBytes(frame(PING, 0, 0, zeros(8)));
      }
      channel.writeInbound(replies);
    }
    assertThat(channel.isOpen()).isTrue();
  }

  @Test
  void everyRequestMayBeCancelledWithAPing() {
    EmbeddedChannel busy = new EmbeddedChannel();
    Connections.serve(busy, "h2", new InboundLimits(1000, 100_000, 10, FLOOD), this::accept);
    ByteBuf all = Unpooled.buffer().writeBytes(Http2CodecUtil.connectionPrefaceBuf());
    all.writeBytes(frame(SETTINGS, 0, 0, zeros(0)));
    for (int id = 1; id < FLOOD; id += 2) {
      all.writeBytes(frame(HEADERS, END_HEADERS, id, indexedPost()))
          .writeBytes(frame(WINDOW_UPDATE, 0, id, Unpooled.copyInt(1 << 20)))
          .writeBytes(frame(DATA, END_STREAM, id, zeros(0)))
          .writeBytes(frame(RST_STREAM, 0, id, Unpooled.copyInt(8)))
          .writeBytes(frame(PING, 0, 0, zeros(8)));
    }
    busy.writeInbound(all);
    assertThat(heard).filteredOn("closed RESET"::equals).hasSize(FLOOD / 2);
    busy.finishAndReleaseAll();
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
    channel.writeInbound(frame(type, flags, id, payload));
  }

  private void flood(IntFunction<ByteBuf> frames) {
    ByteBuf all = Unpooled.buffer();
    for (int i = 0; i < FLOOD; i++) {
      all.writeBytes(frames.apply(i));
    }
    channel.writeInbound(all);
  }

  private void answerLast() {
    streams.get(streams.size() - 1).writeHeaders(new DefaultHttp2Headers().status("200"), true);
    channel.runPendingTasks();
  }

  private static ByteBuf frame(int type, int flags, int id, ByteBuf payload) {
    ByteBuf frame = Unpooled.buffer().writeMedium(payload.readableBytes());
    return frame.writeByte(type).writeByte(flags).writeInt(id).writeBytes(payload);
  }

  /** From HPACK's static table, so that it can be sent any number of times. */
  private static ByteBuf indexedPost() {
    return Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump("838784"));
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
          public void onClosed(StreamEnd ending) {
            heard.add("closed " + ending);
          }
        });
  }
}
