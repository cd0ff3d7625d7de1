package zksim.family;

/** Any of the families. */
public sealed interface Family
        permits Lock,
                Election,
                Barrier,
                Queue,
                WorkQueue,
                Cache,
                Config,
                Registry,
                Counter,
                Lease,
                Partitioner,
                TtlNode {
    /** Called when the workload is done with the object. */
    default void close() throws Exception {}
}
