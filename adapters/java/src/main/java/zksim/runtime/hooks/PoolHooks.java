package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.VALUE;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import zksim.runtime.SimThread;

/** Gives each process its own common pool, on a machine that always has the same size. */
public final class PoolHooks {
    private static final int PROCESSORS = 4;

    private PoolHooks() {}

    @Hook(
            at = VALUE,
            of = {"java/util/concurrent/ForkJoinPool.common", "java/util/concurrent/CompletableFuture.ASYNC_POOL"})
    public static Object commonPool(Object real) {
        SimThread caller = SimThread.current();
        return caller == null ? real : caller.process.singleton("common pool", () -> new ForkJoinPool(PROCESSORS - 1));
    }

    @Hook(at = VALUE, of = "java/util/concurrent/CompletableFuture$Delayer.delayer")
    public static Object delayer(Object real) {
        SimThread caller = SimThread.current();
        return caller == null ? real : caller.process.singleton("delayer", PoolHooks::newDelayer);
    }

    private static Object newDelayer() {
        ScheduledThreadPoolExecutor delayer = new ScheduledThreadPoolExecutor(1);
        delayer.setRemoveOnCancelPolicy(true);
        return delayer;
    }

    @Hook(at = VALUE, of = "java/lang/Runtime.availableProcessors")
    public static int processors(int real) {
        return SimThread.current() == null ? real : PROCESSORS;
    }

    @Hook(at = VALUE, of = "java/util/stream/AbstractTask.LEAF_TARGET", in = "java/util/stream/AbstractTask")
    public static int tasksOfAParallelStream(int real) {
        return SimThread.current() == null ? real : 4 * (PROCESSORS - 1);
    }

    @Hook(
            at = VALUE,
            of = "java/util/concurrent/atomic/AtomicInteger.getAndIncrement",
            in = "java/util/concurrent/Executors$DefaultThreadFactory")
    public static int numberInName(int real) {
        return ThreadHooks.numberInName(real);
    }
}
