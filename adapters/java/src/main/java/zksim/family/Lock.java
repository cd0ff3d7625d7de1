package zksim.family;

import java.time.Duration;
import java.util.List;

/** A lock or a semaphore. One thread acquires and releases it. */
public non-sealed interface Lock extends Family {
    void acquire() throws Exception;

    /** It is called after a loss too. */
    void release() throws Exception;

    /** Whether the holder still believes that it holds. It is asked from another thread. Without it, it always does. */
    default boolean holds() {
        throw new UnsupportedOperationException();
    }

    /** The fencing token of this hold. It must not wait. */
    default long token() {
        throw new UnsupportedOperationException();
    }

    /** Takes the lock if it is free. */
    default boolean tryAcquire() throws Exception {
        throw new UnsupportedOperationException();
    }

    default boolean acquireTimeout(Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Acquires it as a reader. */
    default void acquireShared() throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Sets a node's data in a way that fails if the hold is over. */
    default void write(String path, byte[] data) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** For a lock on several paths. It is called once, before any other method, with sets that overlap. */
    default void setPaths(List<String> paths) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Asks the holder to let go, and says whether there was one. */
    default boolean revoke() throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Whether this hold has been asked to end. It must not wait. */
    default boolean isRevoked() {
        throw new UnsupportedOperationException();
    }
}
