package zksim.runtime.hooks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static zksim.runtime.hooks.Hook.At.CALL;

import zksim.runtime.SimThread;

/** {@code synchronized}, {@code wait} and {@code notify}. */
public final class MonitorHooks {
    private MonitorHooks() {}

    public static void beforeEnter(Object object) {
        SimThread caller = SimThread.current();
        if (caller != null && object != null) {
            caller.process.run.monitors.enter(caller, object);
        }
    }

    public static void afterExit(Object object) {
        SimThread caller = SimThread.current();
        if (caller != null) {
            caller.process.run.monitors.exit(caller, object);
        }
    }

    @Hook(at = CALL, of = "*.wait()V")
    public static void waitOn(Object object) throws InterruptedException {
        waitOn(object, 0, 0);
    }

    @Hook(at = CALL, of = "*.wait(J)V")
    public static void waitOn(Object object, long millis) throws InterruptedException {
        waitOn(object, millis, 0);
    }

    @Hook(at = CALL, of = "*.wait(JI)V")
    public static void waitOn(Object object, long millis, int nanos) throws InterruptedException {
        SimThread caller = SimThread.current();
        if (caller == null || millis < 0 || nanos < 0 || nanos > 999_999 || !Thread.holdsLock(object)) {
            object.wait(millis, nanos);
            return;
        }
        long whole = nanos > 0 && millis < Long.MAX_VALUE ? millis + 1 : millis;
        long until = whole == 0 ? SimThread.NEVER : caller.process.after(MILLISECONDS.toNanos(whole));
        if (Thread.interrupted() || !caller.process.run.monitors.await(caller, object, until) && Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    @Hook(at = CALL, of = "*.notify()V")
    public static void notifyOne(Object object) {
        if (!wakes(object, false)) {
            object.notify();
        }
    }

    @Hook(at = CALL, of = "*.notifyAll()V")
    public static void notifyEach(Object object) {
        if (!wakes(object, true)) {
            object.notifyAll();
        }
    }

    private static boolean wakes(Object object, boolean all) {
        SimThread caller = SimThread.current();
        if (caller == null || !Thread.holdsLock(object)) {
            return false;
        }
        caller.process.run.monitors.wakeWaiters(object, all, caller);
        return true;
    }
}
