package usher.proxy.http;

/** An HTTP connection of either version, on either leg. */
public interface Connection {
  /** Takes no new streams, and closes when the open ones have ended. */
  void drain();

  /** The same, but HTTP/1.1 cannot warn an idle peer, and so waits for one more request. */
  default void drainAfterNext() {
    drain();
  }

  /** A connection from a client. */
  interface Inbound extends Connection {
    /** About how many bytes have come that do not yet make a whole request head. */
    int unfinishedBytes();

    /** Bytes that wait for a full socket. They stay even if their streams are reset. */
    int stalledBytes();

    /** A number that changes whenever the socket takes a batch of bytes. */
    long progress();
  }

  /** A connection to a server. */
  interface Outbound extends Connection {
    /** How many more streams it can take now. */
    int room();

    boolean isIdle();

    /** Needs room, and the caller must write the headers before it returns to the event loop. */
    Stream open();

    /** Asks for a sign of life, and returns false if the protocol has no way to. */
    boolean ping();

    /** From now on, a long body may be read a moment late where that makes it cheaper. */
    default void favourBulk() {}
  }
}
