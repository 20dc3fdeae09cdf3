/** The shared words: what is asked, who asks, and why a request may be refused. */
@NullMarked
package usher.request;

import org.jspecify.annotations.NullMarked;
