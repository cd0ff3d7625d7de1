package zksim.family;

/** A shared counter. At first its node is missing or empty. */
public non-sealed interface Counter extends Family {
    /** Returns the new value, or null if it surely had no effect. */
    Long increment() throws Exception;

    long get() throws Exception;
}
