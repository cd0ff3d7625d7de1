package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.BEFORE_CALL;
import static zksim.runtime.hooks.Hook.At.ENTRY;
import static zksim.runtime.hooks.Hook.At.RETURN;
import static zksim.runtime.hooks.Hook.At.VALUE;

import zksim.runtime.Places;
import zksim.runtime.SimRun;
import zksim.runtime.SimThread;

/** A thread's start, end and identity. It belongs to the process of the thread that starts it. */
public final class ThreadHooks {
    private ThreadHooks() {}

    @Hook(at = BEFORE_CALL, of = "java/lang/Thread.start0", in = "java/lang/Thread")
    public static void beforeStart(Thread thread) {
        SimThread caller = SimThread.current();
        // The JDK starts its own helpers on first use, and they outlast the run.
        if (caller != null && !thread.getClass().getName().startsWith("jdk.internal.")) {
            caller.dieIfKilled();
            caller.process.adopt(thread);
        }
    }

    /** A subclass may override {@code run}, so every method of that name has this. */
    @Hook(
            at = ENTRY,
            of = {"*.run()V", "java/lang/Thread.run()V"})
    public static void beforeRun() {
        SimThread caller = SimThread.running();
        if (caller == null || !caller.hasBegun()) {
            caller = SimRun.find(Thread.currentThread());
            if (caller != null) {
                caller.begin();
            }
        }
    }

    @Hook(at = ENTRY, of = "java/lang/Thread.exit")
    public static void beforeExit() {
        SimThread caller = SimThread.running();
        if (caller != null) {
            caller.finish();
        }
    }

    @Hook(at = ENTRY, of = "java/lang/Thread.dispatchUncaughtException")
    public static boolean uncaught(Thread thread, Throwable error) {
        SimThread caller = SimThread.current();
        if (caller == null) {
            return false;
        }
        SimRun run = caller.process.run;
        // JUnit does not fail a test for this, and a thread with a handler of its own expects it.
        boolean isUnexpected =
                run.testingServers == null && thread.getUncaughtExceptionHandler() instanceof ThreadGroup;
        if (caller.process.isAlive && isUnexpected) {
            run.error = error;
            caller.process.fail("no-panic", "throws " + Places.describe(error));
        }
        return !caller.process.isAlive;
    }

    /** The real thread ends a little after its last turn. */
    @Hook(at = VALUE, of = "*.isAlive()Z")
    public static boolean isAlive(Object receiver, boolean real) {
        SimThread target = SimRun.find(receiver);
        return target == null ? real : !target.isFinished();
    }

    @Hook(at = RETURN, of = "java/lang/Thread.getState")
    public static Thread.State state(Thread.State real, Thread thread) {
        SimThread target = SimThread.current() == null ? null : SimRun.find(thread);
        return target == null ? real : target.state();
    }

    @Hook(
            at = VALUE,
            of = {"*.getId()J", "*.threadId()J"},
            in = Hook.APPLICATION)
    public static long id(Object receiver, long real) {
        SimThread target = SimRun.find(receiver);
        return target == null ? real : target.id;
    }

    @Hook(
            at = RETURN,
            of = {
                "java/lang/Thread.nextThreadNum",
                "java/lang/Thread$ThreadNumbering.next",
                "java/util/concurrent/ForkJoinPool.getAndAddPoolIds",
                "java/util/Timer.serialNumber"
            })
    public static int numberInName(int real) {
        SimThread caller = SimThread.current();
        return caller == null ? real : (int) caller.process.run.nextSerial();
    }
}
