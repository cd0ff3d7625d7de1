package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.ENTRY;

import java.util.List;
import zksim.runtime.Places;
import zksim.runtime.SimThread;

/** Fails a run whose code leaves the simulation. */
public final class EscapeHooks {
    private static final List<String> POOLS = List.of(
            "java.util.concurrent.ThreadPoolExecutor",
            "java.util.concurrent.ScheduledThreadPoolExecutor",
            "java.util.concurrent.ForkJoinPool");

    private EscapeHooks() {}

    @Hook(
            at = ENTRY,
            of = {
                "java/net/Socket.connect(Ljava/net/SocketAddress;I)V",
                "java/net/ServerSocket.bind(Ljava/net/SocketAddress;I)V",
                "sun/nio/ch/SocketChannelImpl.<init>",
                "sun/nio/ch/ServerSocketChannelImpl.<init>",
                "sun/nio/ch/DatagramChannelImpl.<init>",
                "sun/nio/ch/AsynchronousChannelGroupImpl.<init>",
                "sun/nio/ch/SelectorImpl.<init>"
            })
    public static void opensSocket() {
        refuse("opens a real socket");
    }

    @Hook(
            at = ENTRY,
            of = {
                "io/netty/channel/MultithreadEventLoopGroup.<init>",
                "org/apache/zookeeper/ClientCnxnSocketNetty.<init>"
            })
    public static void usesNetty() {
        refuse("uses Netty");
    }

    @Hook(at = ENTRY, of = "java/lang/ProcessBuilder.start()Ljava/lang/Process;")
    public static void startsProcess() {
        refuse("starts a real process");
    }

    @Hook(at = ENTRY, of = "java/lang/VirtualThread.start(Ljdk/internal/vm/ThreadContainer;)V")
    public static void startsVirtualThread() {
        refuse("starts a virtual thread");
    }

    @Hook(
            at = ENTRY,
            of = {"java/lang/Runtime.exit", "java/lang/Runtime.halt"})
    public static void exits() {
        refuse("ends the JVM");
    }

    /** A hook would keep its run's objects, and use them outside any run. */
    @Hook(at = ENTRY, of = "java/lang/Runtime.addShutdownHook")
    public static boolean dropsShutdownHook() {
        return SimThread.current() != null;
    }

    /** The run has failed whether or not the exception is caught. */
    public static void refuse(String what) {
        SimThread caller = SimThread.current();
        if (caller != null) {
            caller.process.fail("repeatable", "leaves the simulation: it " + what + " at " + Places.ofCaller());
            UnsupportedOperationException error = new UnsupportedOperationException("code in the simulation " + what);
            caller.process.run.error = error;
            throw error;
        }
    }

    /** For a caller that wakes a thread outside. That is harmless if it only lets go of a lock. */
    static void refuseOutsidePool() {
        if (SimThread.current() == null) {
            return;
        }
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (POOLS.contains(frame.getClassName())) {
                refuse("hands a task to a thread that was started outside it");
            } else if (!frame.getClassName().startsWith("java.")
                    && !frame.getClassName().startsWith("zksim.runtime.")) {
                return;
            }
        }
    }

    /** Whether the caller is in the simulation, as one that wakes {@code target} must be. */
    static boolean mayWake(SimThread target) {
        if (SimThread.running() != null) {
            return true;
        }
        // The collector fills reference queues and shuts down executors that nobody holds, at moments of its own.
        String name = Thread.currentThread().getName();
        boolean isCollector = name.equals("Finalizer") || name.equals("Reference Handler") || name.contains("Cleaner");
        if (!isCollector && target.outsideDepth == 0) {
            target.process.run.intruder = name;
        }
        return false;
    }
}
