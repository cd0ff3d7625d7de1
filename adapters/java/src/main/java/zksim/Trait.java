package zksim;

/** What a recipe promises beyond its family's least. The workload and checkers then hold it to that. */
public enum Trait {
    /** A lock's holder may acquire it again. */
    REENTRANT,
    /** A member whose entry has timed out still counts as having come to a barrier. */
    ARRIVALS_STAND,
    /** A cache has only its root's children. */
    CHILDREN_ONLY,
    /** A counter's value shows every increment that has returned. */
    FRESH_READS
}
