package zksim.family;

import java.util.Map;

/** A local copy of a subtree. */
public non-sealed interface Cache extends Family {
    /** The data at each path. It must not wait. */
    Map<String, byte[]> nodes();
}
