/** Queues for {@code seats: auto}: lanes, each fair by level, herd, tenant and caller. */
@NullMarked
package usher.core.queuing.adaptive;

import org.jspecify.annotations.NullMarked;
