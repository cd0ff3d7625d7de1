package zksim.runtime.hooks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static zksim.runtime.hooks.Hook.At.CALL;
import static zksim.runtime.hooks.Hook.At.ENTRY;
import static zksim.runtime.hooks.Hook.At.RETURN;

import java.time.Duration;
import zksim.runtime.Jdk;
import zksim.runtime.SimRun;
import zksim.runtime.SimThread;

/** Parking, on which all of {@code java.util.concurrent} waits, and sleeps and interrupts. */
public final class WaitHooks {
    private WaitHooks() {}

    @Hook(
            at = CALL,
            of = {"jdk/internal/misc/Unsafe.park", "sun/misc/Unsafe.park"})
    public static void park(Object unsafe, boolean isAbsolute, long time) {
        SimThread caller = SimThread.current();
        if (caller == null) {
            Jdk.park(isAbsolute, time);
        } else if (isAbsolute) {
            caller.park(caller.process.after(MILLISECONDS.toNanos(time - ClockHooks.currentTimeMillis())));
        } else {
            caller.park(time == 0 ? SimThread.NEVER : caller.process.after(time));
        }
    }

    @Hook(
            at = CALL,
            of = {"jdk/internal/misc/Unsafe.unpark", "sun/misc/Unsafe.unpark"})
    public static void unpark(Object unsafe, Object thread) {
        SimThread target = SimRun.find(thread);
        if (target == null) {
            // Or the pool would be left with a task and no thread awake, and the next run would wake none.
            Jdk.unpark(thread);
            EscapeHooks.refuseOutsidePool();
        } else if (EscapeHooks.mayWake(target)) {
            target.unpark();
        } else {
            // It may be outside for a time, and really wait for a lock that the caller had.
            Jdk.unpark(thread);
        }
    }

    @Hook(at = CALL, of = "java/lang/Thread.sleep(J)V")
    public static void sleep(long millis) throws InterruptedException {
        if (millis < 0 || !sleeps(MILLISECONDS.toNanos(millis))) {
            Thread.sleep(millis);
        }
    }

    @Hook(at = CALL, of = "java/lang/Thread.sleep(JI)V")
    public static void sleep(long millis, int nanos) throws InterruptedException {
        long whole = MILLISECONDS.toNanos(millis);
        if (millis < 0 || nanos < 0 || nanos > 999_999 || !sleeps(Math.max(whole, whole + nanos))) {
            Thread.sleep(millis, nanos);
        }
    }

    @Hook(at = CALL, of = "java/lang/Thread.sleep(Ljava/time/Duration;)V")
    public static void sleep(Duration duration) throws InterruptedException {
        long nanos = NANOSECONDS.convert(duration);
        if (nanos >= 0) {
            sleep(nanos / 1_000_000, (int) (nanos % 1_000_000));
        }
    }

    private static boolean sleeps(long nanos) throws InterruptedException {
        SimThread caller = SimThread.current();
        if (caller == null) {
            return false;
        }
        if (nanos == 0) {
            SchedulingHooks.yieldTurn();
        }
        caller.sleepUntil(caller.process.after(nanos));
        if (Thread.interrupted()) {
            throw new InterruptedException("sleep interrupted");
        }
        return true;
    }

    @Hook(at = ENTRY, of = "java/lang/Thread.interrupt")
    public static boolean interrupt(Thread thread) {
        SimThread target = thread == Thread.currentThread() ? null : SimRun.find(thread);
        if (target != null && EscapeHooks.mayWake(target)) {
            target.interrupt();
        }
        return target != null;
    }

    @Hook(at = RETURN, of = "java/lang/Thread.isInterrupted()Z")
    public static boolean isInterrupted(boolean real, Thread thread) {
        SimThread target = thread == Thread.currentThread() ? null : SimRun.find(thread);
        return target == null ? real : target.isInterrupted();
    }
}
