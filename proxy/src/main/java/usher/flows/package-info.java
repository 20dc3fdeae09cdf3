/** Who is asking for what, over the last seconds, in bounded memory. */
@NullMarked
package usher.flows;

import org.jspecify.annotations.NullMarked;
