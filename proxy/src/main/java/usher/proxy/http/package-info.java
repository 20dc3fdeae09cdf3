/**
 * HTTP/1.1 and HTTP/2 behind one {@link usher.proxy.http.Stream}, for both legs. Nothing here knows
 * of Kubernetes. Every object belongs to its channel's event loop.
 */
@NullMarked
package usher.proxy.http;

import org.jspecify.annotations.NullMarked;
