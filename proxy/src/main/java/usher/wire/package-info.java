/**
 * HTTP/1.1 and HTTP/2 behind one {@link usher.wire.Stream}, for both legs. Nothing here knows of
 * Kubernetes. Every object belongs to its channel's event loop.
 */
@NullMarked
package usher.wire;

import org.jspecify.annotations.NullMarked;
