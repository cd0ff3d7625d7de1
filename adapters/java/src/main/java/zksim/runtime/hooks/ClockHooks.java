package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.CALL;
import static zksim.runtime.hooks.Hook.At.ENTRY;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import zksim.runtime.SimThread;

/** Each process's virtual clock. */
public final class ClockHooks {
    /** Every run begins at 2024-01-01 00:00 UTC. */
    private static final long EPOCH_MICROS = 1_704_067_200_000_000L;
    /** Much code takes a time of zero for none. */
    private static final long UPTIME_MICROS = 1_000_000_000_000L;

    private ClockHooks() {}

    @Hook(at = CALL, of = "java/lang/System.nanoTime")
    public static long nanoTime() {
        SimThread caller = SimThread.current();
        return caller == null ? System.nanoTime() : (UPTIME_MICROS + read(caller)) * 1000;
    }

    @Hook(at = CALL, of = "java/lang/System.currentTimeMillis")
    public static long currentTimeMillis() {
        SimThread caller = SimThread.current();
        return caller == null ? System.currentTimeMillis() : (EPOCH_MICROS + read(caller)) / 1000;
    }

    @Hook(at = ENTRY, of = "java/time/Clock.currentInstant")
    public static Object currentInstant() {
        SimThread caller = SimThread.current();
        return caller == null ? null : Instant.EPOCH.plus(EPOCH_MICROS + read(caller), ChronoUnit.MICROS);
    }

    private static long read(SimThread caller) {
        caller.countWork();
        return caller.process.now;
    }
}
