package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.CALL;

import zksim.runtime.SimThread;

/** Preemption, and stepping out of the simulation. The agent places most of these by rules of its own. */
public final class SchedulingHooks {
    private SchedulingHooks() {}

    public static void switchPoint() {
        SimThread caller = SimThread.current();
        if (caller != null) {
            caller.switchPoint();
        }
    }

    /** At each {@code catch} of {@code Throwable} or {@code Error}, which would keep a killed thread alive. */
    public static void caught() {
        SimThread caller = SimThread.current();
        if (caller != null) {
            caller.dieIfKilled();
        }
    }

    public static void stepOut() {
        SimThread caller = SimThread.running();
        if (caller != null) {
            caller.outsideDepth++;
        }
    }

    public static void stepIn() {
        SimThread caller = SimThread.running();
        if (caller != null) {
            caller.outsideDepth--;
        }
    }

    @Hook(
            at = CALL,
            of = {"java/lang/Thread.yield()V", "java/lang/Thread.onSpinWait()V"},
            in = Hook.APPLICATION)
    public static void yieldTurn() {
        SimThread caller = SimThread.current();
        if (caller == null) {
            Thread.yield();
        } else {
            caller.preempt();
            caller.countWork();
        }
    }
}
