package zksim.family;

import java.util.Collection;
import java.util.List;

/** Settings that some clients write and others follow. A write returns false only if it surely had no effect. */
public non-sealed interface Config extends Family {
    boolean set(String key, byte[] value) throws Exception;

    void delete(String key) throws Exception;

    void subscribe(List<String> keys) throws Exception;

    /** Those of the keys that it follows and that exist. It must not wait. */
    Collection<byte[]> values();

    /** {@code expected} is null for a key that is missing. */
    default boolean compareAndSet(String key, byte[] expected, byte[] value) throws Exception {
        throw new UnsupportedOperationException();
    }
}
