package zksim.adapter;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.util.Map;
import zksim.runtime.Places;
import zksim.runtime.Scheduler;
import zksim.runtime.SimProcess;
import zksim.runtime.SimThread;

/** Runs a process until its threads wait, and gives up on one that blocks or computes outside the simulation. */
final class Driver {
    static final boolean IS_DEBUGGED = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .anyMatch(argument -> argument.startsWith("-agentlib:jdwp") || argument.startsWith("-Xrunjdwp"));

    private static final long LOOK_NANOS = 1_000_000_000;
    private static final int LOOKS_UNTIL_HUNG = 5;

    /** The stack of the thread that it has given up on. No process runs after that. */
    Throwable hang;

    private final Pipe pipe;

    Driver(Pipe pipe) {
        this.pipe = pipe;
    }

    void runUntilIdle(SimProcess process) {
        if (hang != null) {
            return;
        }
        Scheduler.resume(process);
        long seen = -1;
        int stillLooks = 0;
        for (SimThread running; (running = Scheduler.awaitIdle(LOOK_NANOS)) != null; ) {
            long progress = Scheduler.progress() + Adapter.loadedClasses();
            stillLooks = progress == seen && !IS_DEBUGGED ? stillLooks + 1 : 0;
            seen = progress;
            if (stillLooks == LOOKS_UNTIL_HUNG) {
                giveUpOn(running);
                return;
            }
            try {
                pipe.send(Map.of("debugging", true));
            } catch (IOException closed) {
                giveUpOn(running);
                throw new UncheckedIOException(closed);
            }
        }
    }

    private void giveUpOn(SimThread thread) {
        hang = StuckThreads.stackOf(thread);
        Scheduler.abandon();
        thread.process.run.error = hang;
        thread.process.fail(
                "progress", "blocks or computes for seconds of real time at " + Places.of(hang.getStackTrace()));
    }
}
