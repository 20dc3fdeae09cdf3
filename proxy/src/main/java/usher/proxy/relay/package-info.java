/**
 * The client's leg, and the way of one request through usher. A connection, its exchanges and their
 * streams to the server all belong to one event loop, so none of them has a lock.
 */
@NullMarked
package usher.proxy.relay;

import org.jspecify.annotations.NullMarked;
