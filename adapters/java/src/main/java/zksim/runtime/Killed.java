package zksim.runtime;

/** Unwinds a thread whose process or run is over. */
public final class Killed extends Error {
    private static final long serialVersionUID = 1;

    Killed() {
        super("this thread's simulated process has ended", null, false, false);
    }
}
