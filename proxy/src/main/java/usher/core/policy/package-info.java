/** FlowSchemas and priority levels, and which flow a request belongs to. */
@NullMarked
package usher.core.policy;

import org.jspecify.annotations.NullMarked;
