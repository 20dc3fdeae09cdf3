/**
 * What the two schedulers share. Neither is thread-safe: the owner serializes its own calls and the
 * timers of the clock that it passes in.
 */
@NullMarked
package usher.core.queuing;

import org.jspecify.annotations.NullMarked;
