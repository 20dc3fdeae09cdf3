package usher.proxy.upstream;

import usher.proxy.http.Stream;

/** Asks a pool for a stream. At most one of the two answers comes, perhaps at once. */
public interface StreamRequest {
  /** False once the stream is no longer wanted. */
  boolean isWaiting();

  /** Must write the request's headers before it returns. */
  void onStream(Stream stream);

  /** Nothing was sent. The message names the cause. */
  void onUnreachable(Throwable cause);
}
