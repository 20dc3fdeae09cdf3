package usher.proxy.http;

import static io.netty.handler.codec.http2.Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE;
import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;
import static io.netty.handler.codec.http2.Http2Flags.ACK;
import static io.netty.handler.codec.http2.Http2Flags.END_HEADERS;
import static io.netty.handler.codec.http2.Http2Flags.END_STREAM;
import static io.netty.handler.codec.http2.Http2Flags.PADDED;
import static io.netty.handler.codec.http2.Http2FrameTypes.CONTINUATION;
import static io.netty.handler.codec.http2.Http2FrameTypes.DATA;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.PRIORITY;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.SETTINGS;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static usher.fuzz.Oracle.holds;
import static usher.fuzz.Oracle.same;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.DefaultHttp2FrameReader;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/**
 * Whatever frames a client sends, and whenever they are answered, the listener throws nothing,
 * leaks nothing, writes only what HTTP/2 allows, and closes each stream once. How the frames are
 * cut into reads changes nothing.
 *
 * <p>Each step is two bytes: what happens, and to which stream. Most steps are frames that mean
 * something, since random bytes would end the connection at once; one step spells out any frame.
 */
public class FramesFuzzTest {
  private static final InboundLimits LIMITS = new InboundLimits(1000, 1000, 3, 12);
  private static final String POST = "838784";
  private static final String LENGTH_OF_2 = "0f0d0132";
  private static final String INDEXED_FIELD = "4001780179";
  private static final ChannelHandlerContext PARSER_CONTEXT =
      new EmbeddedChannel(new ChannelOutboundHandlerAdapter()).pipeline().firstContext();

  private sealed interface Step {}

  private record Frame(int type, int flags, String payload, Target target) implements Step {}

  private enum Target {
    CONNECTION,
    NEW_STREAM,
    STREAM
  }

  /** What usher's own side does between reads. */
  private enum Act implements Step {
    RESPOND,
    WRITE,
    WRITE_MUCH,
    END,
    RESET,
    CUT_OFF,
    RELEASE,
    TURN,
    STALL_OR_RESUME,
    WAIT,
    DRAIN
  }

  /** Type, flags, length and payload follow in the input. */
  private record AnyFrame() implements Step {}

  private static final List<Step> USUAL = usualSteps();
  private static final List<Step> STEPS = allSteps();

  private static List<Step> usualSteps() {
    List<Step> steps = new ArrayList<>(List.of(Act.values()));
    steps.addAll(
        List.of(
            head(0, POST),
            head(0, POST + INDEXED_FIELD),
            head(END_STREAM, POST),
            head(0, POST + LENGTH_OF_2),
            head(0, POST + "0001580179"), // a name in upper case
            head(0, "8384"), // no scheme
            head(END_STREAM, POST + "87".repeat(40)),
            head(PADDED | Http2Flags.PRIORITY, "010000000000" + POST + "00"),
            onStream(HEADERS, END_HEADERS | END_STREAM, INDEXED_FIELD),
            onStream(HEADERS, END_HEADERS, INDEXED_FIELD),
            onStream(DATA, 0, ""),
            onStream(DATA, 0, "00"),
            onStream(DATA, 0, "00".repeat(DEFAULT_MAX_FRAME_SIZE)),
            onStream(DATA, END_STREAM, "0000"),
            onStream(DATA, PADDED, "020000"),
            onStream(DATA, PADDED, ""),
            onStream(PRIORITY, 0, "0000000100"),
            onStream(RST_STREAM, 0, "00000008"),
            onStream(WINDOW_UPDATE, 0, "00000000"),
            onStream(WINDOW_UPDATE, 0, "00010000"),
            onStream(WINDOW_UPDATE, 0, "7fffffff"),
            onStream(99, 0, "00"),
            onConnection(WINDOW_UPDATE, 0, "00010000"),
            onConnection(SETTINGS, 0, "000400000001"), // the initial window
            onConnection(SETTINGS, 0, "00047fffffff"),
            onConnection(SETTINGS, 0, "000100000000"), // the header table
            onConnection(SETTINGS, 0, "000600000001"), // the largest head
            onConnection(SETTINGS, ACK, ""),
            onConnection(PING, 0, "0102030405060708"),
            onConnection(GO_AWAY, 0, "0000000000000000")));
    return steps;
  }

  /** The added ones are likely to end the connection. */
  private static List<Step> allSteps() {
    List<Step> steps = new ArrayList<>(USUAL);
    steps.add(new Frame(HEADERS, 0, POST, Target.NEW_STREAM));
    steps.add(onStream(CONTINUATION, 0, ""));
    steps.add(onStream(CONTINUATION, END_HEADERS, INDEXED_FIELD));
    steps.add(new Frame(WINDOW_UPDATE, 0, "00000000", Target.NEW_STREAM));
    steps.add(new AnyFrame());
    return steps;
  }

  public static void fuzzerTestOneInput(byte[] input) {
    SplittableRandom random = new SplittableRandom(Arrays.hashCode(input));
    List<String> whole = new Run(input, () -> Integer.MAX_VALUE).play();
    List<String> cut =
        new Run(input, () -> 1 + random.nextInt(random.nextInt(8) == 0 ? 9000 : 12)).play();
    same(cut, whole, "what happens when reads are cut", HexFormat.of().formatHex(input));
  }

  private static Frame head(int flags, String block) {
    return new Frame(HEADERS, flags | END_HEADERS, block, Target.NEW_STREAM);
  }

  private static Frame onStream(int type, int flags, String payload) {
    return new Frame(type, flags, payload, Target.STREAM);
  }

  private static Frame onConnection(int type, int flags, String payload) {
    return new Frame(type, flags, payload, Target.CONNECTION);
  }

  /** A plain embedded channel runs tasks inside every write, which a real loop never does. */
  private static final class SteppedChannel extends EmbeddedChannel {
    @Override
    public void runPendingTasks() {}

    void turn() {
      super.runPendingTasks();
      checkException();
    }
  }

  /** One connection, and the socket under it. */
  private static final class Run extends ChannelOutboundHandlerAdapter {
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false, true);
    private final SteppedChannel channel = new SteppedChannel();
    private final ByteBuf unread = Unpooled.buffer();
    private final ByteBuf output = Unpooled.buffer();
    private final List<ChannelPromise> stalledWrites = new ArrayList<>();
    private final List<Request> requests = new ArrayList<>();
    private final Set<Integer> headsSent = new HashSet<>();
    private final List<String> events = new ArrayList<>();
    private final ByteBuf script;
    private final String shown;
    private final IntSupplier readSizes;
    private final Connection.Inbound server;
    private int lastId = -1;
    private boolean stalled;

    Run(byte[] input, IntSupplier readSizes) {
      this.script = Unpooled.wrappedBuffer(input);
      this.shown = HexFormat.of().formatHex(input);
      this.readSizes = readSizes;
      channel.freezeTime();
      channel.config().setAllocator(allocator);
      channel.pipeline().addLast(this);
      server =
          Connections.serve(channel, "h2", LIMITS, stream -> requests.add(new Request(stream)));
    }

    List<String> play() {
      unread.writeBytes(Http2CodecUtil.connectionPrefaceBuf());
      queue(SETTINGS, 0, 0, new byte[0]);
      while (script.isReadable()) {
        Step step = STEPS.get(next() % STEPS.size());
        int choice = next();
        if (step instanceof Act act) {
          deliver();
          perform(act, choice);
        } else if (step instanceof Frame frame) {
          int id = id(frame.target(), choice);
          queue(frame.type(), frame.flags(), id, HexFormat.of().parseHex(frame.payload()));
        } else {
          int type = next() % 12;
          int flags = next();
          byte[] payload = new byte[Math.min(next(), script.readableBytes())];
          script.readBytes(payload);
          queue(type, flags, choice % 16, payload);
        }
      }
      deliver();
      channel.turn();
      channel.close();
      resume();
      channel.turn();

      same(allocator.metric().usedDirectMemory(), 0L, "direct bytes left", shown);
      same(allocator.metric().usedHeapMemory(), 0L, "heap bytes left", shown);
      for (Request request : requests) {
        holds(request.closed, "every stream is closed", shown);
        holds(headsSent.contains(request.id), "only HEADERS begin a stream", shown);
      }
      events.add(ByteBufUtil.hexDump(output));
      checkOutput();
      return events;
    }

    @Override
    public void write(ChannelHandlerContext ctx, Object message, ChannelPromise promise) {
      ByteBuf bytes = (ByteBuf) message;
      if (!bytes.isReadable()) {
        // A half-close would follow, which an embedded channel does not have.
        return;
      }
      output.writeBytes(bytes);
      bytes.release();
      if (stalled) {
        stalledWrites.add(promise);
      } else {
        promise.trySuccess();
      }
    }

    private int next() {
      return script.isReadable() ? script.readUnsignedByte() : 0;
    }

    private int id(Target target, int choice) {
      if (target == Target.NEW_STREAM) {
        lastId += choice % 8 == 7 ? 4 : 2;
        return lastId;
      }
      return target == Target.CONNECTION ? 0 : Math.max(1, lastId - 2 * (choice % 3));
    }

    private void queue(int type, int flags, int id, byte[] payload) {
      if (type == HEADERS) {
        headsSent.add(id);
      }
      unread.writeMedium(payload.length).writeByte(type).writeByte(flags).writeInt(id);
      unread.writeBytes(payload);
    }

    /** All reads fall in one turn of the loop, so that both runs make the same batches. */
    private void deliver() {
      while (unread.isReadable() && channel.isOpen()) {
        int size = Math.min(unread.readableBytes(), readSizes.getAsInt());
        channel.pipeline().fireChannelRead(allocator.heapBuffer(size).writeBytes(unread, size));
      }
    }

    private void perform(Act act, int choice) {
      switch (act) {
        case TURN -> channel.turn();
        case STALL_OR_RESUME -> {
          stalled = !stalled;
          resume();
        }
        case WAIT -> {
          channel.advanceTimeBy(1, TimeUnit.SECONDS);
          channel.turn();
        }
        case DRAIN -> server.drain();
        default -> {
          if (!requests.isEmpty()) {
            requests.get(Math.max(0, requests.size() - 1 - choice % 3)).perform(act);
          }
        }
      }
    }

    private void resume() {
      List<ChannelPromise> writes = List.copyOf(stalledWrites);
      stalledWrites.clear();
      writes.forEach(ChannelPromise::trySuccess);
    }

    /** Netty's parser checks each frame's form, and this their order. */
    private void checkOutput() {
      Set<Integer> responding = new HashSet<>();
      Set<Integer> ended = new HashSet<>();
      Set<Integer> reset = new HashSet<>();
      int promised = Integer.MAX_VALUE;
      try (DefaultHttp2FrameReader parser = new DefaultHttp2FrameReader()) {
        while (output.isReadable()) {
          boolean first = output.readerIndex() == 0;
          int length = output.getUnsignedMedium(output.readerIndex());
          ByteBuf frame = output.readSlice(FRAME_HEADER_LENGTH + length);
          int type = frame.getByte(3);
          int id = frame.getInt(5);
          holds(!first || type == SETTINGS, "SETTINGS come first", shown);
          holds(id == 0 || (id % 2 == 1 && id <= highestHead()), "no stream is idle", shown);
          holds(!reset.contains(id), "nothing follows a reset", shown);
          if (type == HEADERS || type == DATA) {
            same(responding.add(id), type == HEADERS, "one head, then data", shown);
            holds(!ended.contains(id), "nothing follows the end", shown);
            if ((frame.getByte(4) & END_STREAM) != 0) {
              ended.add(id);
            }
          } else if (type == RST_STREAM) {
            reset.add(id);
          } else if (type == GO_AWAY) {
            holds(frame.getInt(FRAME_HEADER_LENGTH) <= promised, "GOAWAY never rises", shown);
            promised = frame.getInt(FRAME_HEADER_LENGTH);
          }
          parser.readFrame(PARSER_CONTEXT, frame, new Http2FrameAdapter());
        }
      } catch (Http2Exception e) {
        throw new AssertionError("a frame that is not valid for <" + shown + ">", e);
      }
      for (Request request : requests) {
        holds(request.id <= promised, "GOAWAY disowns no stream that was begun", shown);
        holds(!request.complete || ended.contains(request.id), "a whole response ends", shown);
      }
    }

    private int highestHead() {
      return headsSent.stream().max(Integer::compare).orElse(0);
    }

    /** Uses a stream as the relay does. */
    private final class Request implements StreamListener {
      private final Stream stream;
      private final int id;
      private boolean begun;
      private boolean inputEnded;
      private boolean responded;
      private boolean closed;
      private boolean complete;

      Request(Stream stream) {
        this.stream = stream;
        this.id = ((FrameStream) stream).id;
        holds(requests.stream().allMatch(other -> other.id < id), "numbers rise", shown);
        long open = requests.stream().filter(other -> !other.closed).count();
        holds(open < LIMITS.streams(), "streams keep to their limit", shown);
        stream.listen(this);
      }

      void perform(Act act) {
        if (act == Act.RESET) {
          stream.reset();
          closed = true;
          return;
        } else if (act == Act.RELEASE) {
          stream.releaseWindow(0);
          return;
        }
        respond();
        switch (act) {
          case WRITE -> stream.writeData(Unpooled.wrappedBuffer(new byte[3]));
          case WRITE_MUCH -> stream.writeData(Unpooled.wrappedBuffer(new byte[40_000]));
          case END -> stream.end();
          case CUT_OFF -> stream.cutOff();
          default -> {}
        }
      }

      @Override
      public void onHeaders(Http2Headers headers, boolean end) {
        holds(!begun, "a request has one head", shown);
        begun = true;
        input("head " + headers, end);
      }

      @Override
      public void onData(ByteBuf data, boolean end) {
        holds(begun, "data follows a head", shown);
        input("data " + data.readableBytes() + " " + ByteBufUtil.hashCode(data), end);
      }

      @Override
      public void onTrailers(Http2Headers trailers) {
        input("trailers " + trailers, false);
      }

      @Override
      public void onMalformed(int status, String problem) {
        input("malformed " + status, true);
        if (responded) {
          stream.cutOff();
        } else {
          perform(Act.END);
        }
      }

      @Override
      public void onClosed(StreamEnd ending) {
        holds(!closed, "a stream is closed once", shown);
        closed = true;
        complete = ending == StreamEnd.COMPLETE;
        events.add(id + " closed " + ending);
      }

      private void respond() {
        if (!responded) {
          responded = true;
          stream.writeHeaders(new DefaultHttp2Headers().status("200").add("x", "y"), false);
        }
      }

      private void input(String what, boolean end) {
        holds(!closed && !inputEnded, "no input follows the end", shown);
        inputEnded = end;
        events.add(id + " " + what + " " + end);
      }
    }
  }

  @Property(seed = "1", tries = 1500)
  void holdsForAnySteps(@ForAll("inputs") byte[] input) {
    fuzzerTestOneInput(input);
  }

  /** Begins with a request, and mostly takes steps that the connection survives. */
  @Provide
  Arbitrary<byte[]> inputs() {
    return Arbitraries.randomValue(
        random -> {
          byte[] input = new byte[2 + 2 * random.nextInt(40)];
          random.nextBytes(input);
          input[0] = (byte) STEPS.indexOf(head(0, POST));
          for (int i = 2; i < input.length; i += 2) {
            input[i] = (byte) random.nextInt((random.nextInt(8) == 0 ? STEPS : USUAL).size());
          }
          return input;
        });
  }
}
