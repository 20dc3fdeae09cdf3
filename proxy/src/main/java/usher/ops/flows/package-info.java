/** Who is asking for what, over the last seconds, in bounded memory. */
@NullMarked
package usher.ops.flows;

import org.jspecify.annotations.NullMarked;
