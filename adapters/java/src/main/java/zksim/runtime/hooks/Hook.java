package zksim.runtime.hooks;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Tells the agent where to call this method. On a thread outside the simulation, a hook must change nothing. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Hook {
    /** For {@link #in}: all classes but the JDK's. */
    String APPLICATION = "application";

    At at();

    /** Each is {@code owner.name}, with a descriptor if the name is not enough. The owner {@code *} is any. */
    String[] of();

    /** For a hook on calls or reads, the one class that makes them. By default all that the agent rewrites. */
    String in() default "";

    enum At {
        /** Takes the place of a call, with its receiver and arguments. */
        CALL,
        /** Is given the receiver of a call that has no arguments, just before it. */
        BEFORE_CALL,
        /** Replaces the value of a call or a static field. With two parameters, the first is the call's receiver. */
        VALUE,
        /**
         * Is given the method's first receiver and arguments as it begins. If it returns true, or an object, the
         * method returns at once.
         */
        ENTRY,
        /** Is given the method's result, if it has one, and then as {@link #ENTRY}. It returns the result. */
        RETURN
    }
}
