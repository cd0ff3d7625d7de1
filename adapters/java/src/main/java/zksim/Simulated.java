package zksim;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import zksim.junit.SimulatedExtension;

/**
 * Runs a test, or each test of a class, on many seeds in virtual time, with its set-up and tear-down. Its {@code
 * TestingServer} or {@code TestingCluster} is the simulated ensemble.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Inherited
@ExtendWith(SimulatedExtension.class)
public @interface Simulated {
    int DEFAULT_SEEDS = 100;

    int seeds() default DEFAULT_SEEDS;

    /** Whether a thread may be held back for up to 300 ms, as on a busy machine. */
    boolean stalls() default true;
}
