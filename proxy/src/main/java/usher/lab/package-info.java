/** A real Kubernetes control plane on loopback, and usher as a child process in front of it. */
@NullMarked
package usher.lab;

import org.jspecify.annotations.NullMarked;
