/**
 * Operators' rules: which one applies to a request, which may stand together, and their budgets.
 */
@NullMarked
package usher.core.override;

import org.jspecify.annotations.NullMarked;
