package usher.relay;

import io.netty.buffer.ByteBuf;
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
  }
}
