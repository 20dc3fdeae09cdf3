/** The guided tour that {@code usher demo} gives. */
@NullMarked
package usher.lab.demo;

import org.jspecify.annotations.NullMarked;
