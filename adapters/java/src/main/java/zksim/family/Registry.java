package zksim.family;

import java.util.Collection;

/** Group membership or service discovery. Each client has one record. */
public non-sealed interface Registry extends Family {
    void register(String record) throws Exception;

    void unregister() throws Exception;

    /** Everyone's. */
    Collection<String> records() throws Exception;

    default void update(String record) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Everyone's records as they are at some moment during the call. */
    default Collection<String> lookUp() throws Exception {
        throw new UnsupportedOperationException();
    }
}
