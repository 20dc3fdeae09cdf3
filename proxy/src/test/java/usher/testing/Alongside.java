package usher.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * An integration test that mostly waits, for Leases, expiries and restarts, and so runs alongside
 * the others. Such classes run one at a time, and their methods in turn.
 *
 * <p>It must have its own control plane, and run usher only as a child process: {@link Logs} hears
 * the whole JVM.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Execution(ExecutionMode.CONCURRENT)
@ResourceLock("the second core")
public @interface Alongside {}
