package zksim.family;

import java.time.Duration;
import java.util.Collection;

/** A leader election. A candidate goes by its actor's name. */
public non-sealed interface Election extends Family {
    /** Stands, and waits to lead. */
    void campaign() throws Exception;

    /** It is called after a loss too. */
    void resign() throws Exception;

    /** Whether the holder still believes that it holds. It is asked from another thread. Without it, it always does. */
    default boolean holds() {
        throw new UnsupportedOperationException();
    }

    /** The fencing token of this hold. It must not wait. */
    default long token() {
        throw new UnsupportedOperationException();
    }

    default boolean campaignTimeout(Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Sets a node's data in a way that fails if the hold is over. */
    default void write(String path, byte[] data) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Null if there is none. */
    default String leader() throws Exception {
        throw new UnsupportedOperationException();
    }

    default Collection<String> members() throws Exception {
        throw new UnsupportedOperationException();
    }
}
