/** The shared words: what is asked, who asks, and why a request may be refused. */
@NullMarked
package usher.core.request;

import org.jspecify.annotations.NullMarked;
