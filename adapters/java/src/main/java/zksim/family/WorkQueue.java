package zksim.family;

import java.time.Duration;

/** A queue whose task stays until it is acknowledged. A consumer has one at a time. */
public non-sealed interface WorkQueue extends Family {
    /** Returns false only if it surely had no effect. */
    boolean put(byte[] item) throws Exception;

    byte[] claim() throws Exception;

    /** Returns false only if it surely had no effect. */
    boolean acknowledge() throws Exception;

    void requeue() throws Exception;

    /** Null if none came. */
    default byte[] claimTimeout(Duration limit) throws Exception {
        throw new UnsupportedOperationException();
    }
}
