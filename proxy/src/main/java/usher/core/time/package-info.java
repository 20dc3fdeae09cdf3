/** Time as a parameter, so that whatever depends on it can run on a fake clock. */
@NullMarked
package usher.core.time;

import org.jspecify.annotations.NullMarked;
