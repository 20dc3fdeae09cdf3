/** The commands, and the one place where usher's parts are wired together. */
@NullMarked
package usher.cli;

import org.jspecify.annotations.NullMarked;
