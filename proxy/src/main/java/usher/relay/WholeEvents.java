package usher.relay;

import io.netty.buffer.ByteBuf;
import io.netty.util.ByteProcessor;
import usher.wire.ChunkQueue;
import usher.wire.Stream;

/**
 * Passes a watch on in whole events, so that usher can end it cleanly at any moment. An event too
 * large to hold streams through instead.
 */
final class WholeEvents {
  static final int LARGEST_HELD_EVENT = 4 << 20;

  private final EventScanner scanner;
  private final Budget budget;
  private final Stream client;
  private final ChunkQueue half = new ChunkQueue();
  private boolean midEvent;
  private int examinedBytes;

  WholeEvents(EventScanner scanner, Budget budget, Stream client) {
    this.scanner = scanner;
    this.budget = budget;
    this.client = client;
  }

  /** Returns true if these bytes ended the initial events. */
  boolean pass(ByteBuf data) {
    int whole = scanner.scan(data);
    if (whole > 0) {
      passHalf();
      client.writeData(data, data.readerIndex(), whole);
      midEvent = false;
    }
    int rest = data.readableBytes() - whole;
    if (rest > 0 && !midEvent && half.bytes() + rest <= LARGEST_HELD_EVENT && budget.take(rest)) {
      half.append(data, data.readerIndex() + whole, rest);
    } else if (rest > 0) {
      passHalf();
      client.writeData(data, data.readerIndex() + whole, rest);
      midEvent = true;
    }
    return scanner.passedMark();
  }

  /**
   * Lets go of held JSON that is whole but for its newline, which clients do not need and an
   * aggregated API might not send. This reads every byte, so it is for a sweep and not for each
   * read.
   */
  void passIfBalanced() {
    if (half.bytes() > 0 && half.bytes() != examinedBytes && scanner.isJson()) {
      examinedBytes = half.bytes();
      Nesting nesting = new Nesting();
      half.forEach(chunk -> chunk.forEachByte(nesting));
      if (nesting.depth == 0 && !nesting.inString) {
        passHalf();
      }
    }
  }

  /** Whether the client has been given part of an event. */
  boolean isMidEvent() {
    return midEvent;
  }

  void passHalf() {
    if (half.bytes() > 0) {
      half.forEach(client::writeData);
      dropHalf();
    }
  }

  void dropHalf() {
    budget.giveBack(half.bytes());
    half.clear();
    examinedBytes = 0;
  }

  private static final class Nesting implements ByteProcessor {
    int depth;
    boolean inString;
    private boolean escaped;

    @Override
    public boolean process(byte next) {
      if (inString) {
        inString = escaped || next != '"';
        escaped = !escaped && next == '\\';
      } else if (next == '"') {
        inString = true;
      } else if (next == '{' || next == '}') {
        depth += next == '{' ? 1 : -1;
      }
      return true;
    }
  }
}
