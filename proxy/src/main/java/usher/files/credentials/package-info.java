/** Keys, certificates and tokens, kept current as they rotate. */
@NullMarked
package usher.files.credentials;

import org.jspecify.annotations.NullMarked;
