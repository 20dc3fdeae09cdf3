/** From a request to seats and time, and what responses have taught about sizes. */
@NullMarked
package usher.cost;

import org.jspecify.annotations.NullMarked;
