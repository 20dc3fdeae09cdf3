/** Classification, cost and queuing as one decision: a permit, or a refusal with a reason. */
@NullMarked
package usher.admission;

import org.jspecify.annotations.NullMarked;
