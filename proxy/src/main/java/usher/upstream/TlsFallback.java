package usher.upstream;

import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.PromiseNotifier;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLHandshakeException;

/**
 * Dials again with the JDK's TLS when a handshake fails. BoringSSL does not offer to check Ed25519
 * or P-521 signatures, and Netty cannot ask it to. No one error marks that case: kube-apiserver
 * then shows the certificate of its loopback client, which nobody trusts. Safe on any thread.
 */
final class TlsFallback implements AutoCloseable {
  /** The second try may have succeeded by chance, and the JDK's TLS is the slower. */
  private static final long REMEMBERED_NANOS = TimeUnit.MINUTES.toNanos(10);

  private final Dialer dialer;
  private final LongSupplier clock;
  private volatile long jdkUntil;

  TlsFallback(Dialer dialer, LongSupplier clock) {
    this.dialer = dialer;
    this.clock = clock;
    this.jdkUntil = clock.getAsLong();
  }

  Future<ServerConnection> dial(EventLoop loop, TlsProfile profile) {
    if (jdkUntil - clock.getAsLong() > 0) {
      return dialer.dial(loop, profile.withJdk());
    }
    Promise<ServerConnection> result = loop.newPromise();
    Future<ServerConnection> first = dialer.dial(loop, profile);
    first.addListener(
        done ->
            PromiseNotifier.cascade(
                failedInHandshake(first) ? dialAgain(loop, profile) : first, result));
    return result;
  }

  @Override
  public void close() {
    dialer.close();
  }

  private Future<ServerConnection> dialAgain(EventLoop loop, TlsProfile profile) {
    return dialer
        .dial(loop, profile.withJdk())
        .addListener(
            done -> {
              if (done.isSuccess()) {
                jdkUntil = clock.getAsLong() + REMEMBERED_NANOS;
              }
            });
  }

  /** A time-out is no reason: a busy server would keep the caller waiting twice. */
  private static boolean failedInHandshake(Future<?> dial) {
    for (Throwable cause = dial.cause(); cause != null; cause = cause.getCause()) {
      if (cause instanceof SSLHandshakeException) {
        return !(cause instanceof SslHandshakeTimeoutException);
      }
    }
    return false;
  }
}
