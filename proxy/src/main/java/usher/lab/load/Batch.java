package usher.lab.load;

import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import usher.lab.LabException;

/** Sends many requests, a few at a time, all of which must succeed. Owned by the client's lane. */
public final class Batch {
  private static final int AT_A_TIME = 32;

  private final Client client;
  private final Iterator<Request> unsent;
  private final CompletableFuture<Boolean> done = new CompletableFuture<>();
  private int remaining;

  private Batch(Client client, List<Request> requests) {
    this.client = client;
    unsent = requests.iterator();
    remaining = requests.size();
  }

  /** Returns when all have been served. */
  public static void run(Client client, List<Request> requests) {
    if (requests.isEmpty()) {
      return;
    }
    Batch batch = new Batch(client, requests);
    for (int i = 0; i < AT_A_TIME; i++) {
      client.lane().execute(batch::next);
    }
    try {
      batch.done.orTimeout(2, TimeUnit.MINUTES).join();
    } catch (CompletionException e) {
      throw new LabException("cannot create the objects", e.getCause() == null ? e : e.getCause());
    }
  }

  private void next() {
    if (!unsent.hasNext()) {
      return;
    }
    client.send(
        unsent.next(),
        Reader.EVERYTHING,
        outcome -> {
          if (!outcome.served()) {
            done.completeExceptionally(new LabException(outcome.cause()));
          } else if (--remaining == 0) {
            done.complete(true);
          } else {
            next();
          }
        });
  }
}
