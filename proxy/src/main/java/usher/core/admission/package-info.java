/** Classification, cost and queuing as one decision: a permit, or a refusal with a reason. */
@NullMarked
package usher.core.admission;

import org.jspecify.annotations.NullMarked;
