/** Chooses an API server for each request. Plain logic: no threads, locks, clock or network. */
@NullMarked
package usher.core.placement;

import org.jspecify.annotations.NullMarked;
