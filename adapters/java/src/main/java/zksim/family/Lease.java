package zksim.family;

import java.time.Duration;

/** A lease that one client has at a time, whatever becomes of its session. */
public non-sealed interface Lease extends Family {
    /** Takes or renews it, for {@code duration} from the start of this call, unless another has it. */
    boolean tryAcquire(Duration duration) throws Exception;
}
