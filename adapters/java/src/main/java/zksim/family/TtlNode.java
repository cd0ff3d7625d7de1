package zksim.family;

import java.time.Duration;

/** A node that stays until {@link #close} or the death of its process, and runs out after that. */
public non-sealed interface TtlNode extends Family {
    /** Returns once the node is there. */
    void start(byte[] data, Duration ttl) throws Exception;

    void setData(byte[] data) throws Exception;
}
