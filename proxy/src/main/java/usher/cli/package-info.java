/** The commands and their terminal output, and nothing else. */
@NullMarked
package usher.cli;

import org.jspecify.annotations.NullMarked;
