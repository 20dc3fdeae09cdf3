/** Files: read as people save them, read again as they change, and written whole. */
@NullMarked
package usher.files;

import org.jspecify.annotations.NullMarked;
