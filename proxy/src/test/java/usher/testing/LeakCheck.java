package usher.testing;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakDetectorFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;

/**
 * Fails a test class after which Netty reports a leaked buffer. JUnit finds it as a service, so it
 * covers every class, in unit and integration runs alike.
 */
public final class LeakCheck implements LauncherSessionListener, AfterAllCallback {
  private static final Queue<String> reports = new ConcurrentLinkedQueue<>();
  private static final AtomicBoolean buffersInUse = new AtomicBoolean();

  /** Runs before any test, and so before Netty makes its detectors. */
  @Override
  public void launcherSessionOpened(LauncherSession session) {
    ResourceLeakDetectorFactory.setResourceLeakDetectorFactory(
        new ResourceLeakDetectorFactory() {
          @Override
          @SuppressWarnings("deprecation") // It is the one abstract method.
          public <T> ResourceLeakDetector<T> newResourceLeakDetector(
              Class<T> type, int samplingInterval, long maxActive) {
            buffersInUse.compareAndSet(false, type == ByteBuf.class);
            ResourceLeakDetector<T> detector = new ResourceLeakDetector<>(type, samplingInterval);
            detector.setLeakListener((resource, records) -> reports.add(resource + records));
            return detector;
          }
        });
  }

  @Override
  public void afterAll(ExtensionContext context) throws InterruptedException {
    List<String> leaks = takeLeaks();
    if (!leaks.isEmpty()) {
      throw new AssertionError("Netty reports leaks:\n" + String.join("\n", leaks));
    }
  }

  /** Netty notices a leak only after a collection, when the next buffer is allocated. */
  static List<String> takeLeaks() throws InterruptedException {
    if (buffersInUse.get()) {
      // The second round's reference is queued after all of the first round's.
      collectGarbage();
      collectGarbage();
      ByteBufAllocator.DEFAULT.directBuffer(1).release();
    }
    List<String> leaks = new ArrayList<>();
    for (String report = reports.poll(); report != null; report = reports.poll()) {
      leaks.add(report);
    }
    return leaks;
  }

  private static void collectGarbage() throws InterruptedException {
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    Reference<Object> witness = new PhantomReference<>(new Object(), queue);
    try {
      System.gc();
      queue.remove(5000);
    } finally {
      Reference.reachabilityFence(witness);
    }
  }
}
