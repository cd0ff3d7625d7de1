package zksim.family;

import java.time.Duration;

/** A queue that removes an item as it is taken. */
public non-sealed interface Queue extends Family {
    /** Returns false only if it surely had no effect. */
    boolean put(byte[] item) throws Exception;

    byte[] take() throws Exception;

    /** Null if there is none. It must see every put that has returned to any client. */
    default byte[] tryTake() throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Null if none came. */
    default byte[] takeTimeout(Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** A lower number leaves first. */
    default boolean putWithPriority(int priority, byte[] item) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Adds an item that no take may return until {@code delay} has passed. */
    default boolean putWithDelay(Duration delay, byte[] item) throws Exception {
        throw new UnsupportedOperationException();
    }
}
