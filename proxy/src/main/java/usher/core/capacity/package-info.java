/**
 * How many seats the server can bear now. Nothing here is thread-safe: the owner serializes its own
 * calls, the timers of the clock that it passes in, and the answers to probes.
 */
@NullMarked
package usher.core.capacity;

import org.jspecify.annotations.NullMarked;
