package usher.lab;

import java.util.ArrayDeque;
import java.util.Deque;

/** Closes whatever is still open when the JVM exits, newest first. Safe on any thread. */
public final class Cleanup {
  /** Something that must not outlive the JVM. Closing twice does nothing. */
  interface Resource extends AutoCloseable {
    @Override
    void close();
  }

  private static final Deque<Resource> open = new ArrayDeque<>();
  private static boolean exiting;

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Cleanup::closeAll, "lab-cleanup"));
  }

  private Cleanup() {}

  /** Opens under the lock, so that nothing can start unseen while the JVM exits. */
  static synchronized <T extends Resource> T track(String failure, LabException.Step<T> opener) {
    if (exiting) {
      throw new LabException("interrupted");
    }
    T resource = LabException.orFail(failure, opener);
    open.push(resource);
    return resource;
  }

  static synchronized void forget(Resource resource) {
    open.remove(resource);
  }

  /** Whether the JVM is exiting, and ending its children. Failures are then no news. */
  public static synchronized boolean exiting() {
    return exiting;
  }

  private static void closeAll() {
    Resource[] resources;
    synchronized (Cleanup.class) {
      exiting = true;
      resources = open.toArray(Resource[]::new);
    }
    for (Resource resource : resources) {
      resource.close();
    }
  }
}
