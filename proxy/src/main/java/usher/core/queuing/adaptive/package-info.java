/** Queues for {@code seats: auto}: three lanes, each fair by level, by fleet and by flow. */
@NullMarked
package usher.core.queuing.adaptive;

import org.jspecify.annotations.NullMarked;
