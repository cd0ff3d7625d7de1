package zksim.runtime;

/** Lets one simulated thread run at a time. Each names the next, and the last wakes the thread that drives the run. */
public final class Scheduler {
    static volatile SimThread running;
    /** Rises while code gets on. The driver reads it without a lock, which can only delay an alarm. */
    static long progress;

    private static Thread driver;

    private Scheduler() {}

    /** Starts the threads of {@code process} that are ready. */
    public static void resume(SimProcess process) {
        driver = Thread.currentThread();
        SimThread first = process.next();
        if (first != null) {
            switchTo(first);
        }
    }

    /** The thread that is still running, if any, once the process is idle or {@code nanos} have passed. */
    public static SimThread awaitIdle(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; running != null && left > 0; left = end - System.nanoTime()) {
            Jdk.park(false, left);
        }
        return running;
    }

    public static long progress() {
        return progress;
    }

    /** Leaves the running thread to itself, outside the simulation. */
    public static void abandon() {
        running = null;
    }

    static void switchTo(SimThread next) {
        progress++;
        if (next == null || next.waitsIn == null) {
            running = next;
            Jdk.unpark(next == null ? driver : next.thread);
        } else {
            Object monitor = next.waitsIn;
            synchronized (monitor) {
                running = next;
                monitor.notifyAll();
            }
        }
    }

    static void awaitTurn(SimThread caller) {
        while (running != caller) {
            try {
                if (caller.waitsIn == null) {
                    Jdk.park(false, 0);
                } else {
                    // Only a real wait lets go of the real monitor.
                    caller.waitsIn.wait();
                }
            } catch (InterruptedException ignored) {
                // Interrupts from the simulation do not come this way.
            }
        }
    }
}
