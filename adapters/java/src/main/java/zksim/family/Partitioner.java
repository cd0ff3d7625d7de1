package zksim.family;

import java.util.Collection;
import java.util.List;

/** One member of a group that shares partitions out. */
public non-sealed interface Partitioner extends Family {
    void join(List<String> partitions) throws Exception;

    /** Waits for this member's share. */
    Collection<String> acquireShare() throws Exception;

    /** False once the share must be released. It must not wait. */
    boolean holds();

    void release() throws Exception;

    void leave() throws Exception;
}
