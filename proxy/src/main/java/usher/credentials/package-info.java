/** Keys, certificates and tokens, kept current as they rotate. */
@NullMarked
package usher.credentials;

import org.jspecify.annotations.NullMarked;
