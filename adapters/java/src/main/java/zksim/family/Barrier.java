package zksim.family;

import java.time.Duration;

/** A barrier for all clients. Rounds count from 0, and a call that fails or times out is made again. */
public non-sealed interface Barrier extends Family {
    void enter(long round) throws Exception;

    /** Makes it a double barrier. */
    default void leave(long round) throws Exception {
        throw new UnsupportedOperationException();
    }

    default boolean enterTimeout(long round, Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }

    default boolean leaveTimeout(long round, Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }
}
