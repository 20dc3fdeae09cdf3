/** What the operator wrote, and what usher keeps between runs: settings, policy and state. */
@NullMarked
package usher.config;

import org.jspecify.annotations.NullMarked;
