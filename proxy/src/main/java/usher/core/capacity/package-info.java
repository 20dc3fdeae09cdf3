/**
 * How many seats the server can bear now. This package chooses limits, and the lanes enforce them.
 *
 * <ol>
 *   <li>A limit has a <em>base</em>, which it takes without proof: the server's cores less half of
 *       one for costly requests, and a stock server's 600 seats for the rest.
 *   <li>Only a standing queue cuts it. That is when every probe of a window is late ({@link
 *       DelayLimit}), or three quarters of a round of lists are slower than usual ({@link
 *       GradientLimit}).
 *   <li>Without one it returns to its base. It goes beyond only while it is reached and neither
 *       probes nor lists wait at all, and eases back when they do.
 *   <li>Delay that outlasts a deep cut is not usher's to mend, and is taken as given.
 * </ol>
 *
 * <p>Nothing here is thread-safe: the owner serializes its own calls, the timers of the clock that
 * it passes in, and the answers to probes.
 */
@NullMarked
package usher.core.capacity;

import org.jspecify.annotations.NullMarked;
