/** Queues for a number of seats, which behave as the API server's Priority and Fairness does. */
@NullMarked
package usher.core.queuing.fixed;

import org.jspecify.annotations.NullMarked;
