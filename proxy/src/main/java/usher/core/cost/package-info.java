/** From a request to seats and time, and what responses have taught about sizes. */
@NullMarked
package usher.core.cost;

import org.jspecify.annotations.NullMarked;
