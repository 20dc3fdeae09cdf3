/** Finds what would keep usher from working, without starting it or changing anything. */
@NullMarked
package usher.ops.check;

import org.jspecify.annotations.NullMarked;
