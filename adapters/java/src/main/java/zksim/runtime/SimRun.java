package zksim.runtime;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import zksim.runtime.net.SimChannel;
import zksim.runtime.net.TestingServers;

/** What the processes of one run share. A JVM has one run at a time. */
public final class SimRun {
    public static volatile SimRun current;

    public final int servers;
    public final boolean hasStalls;
    public final boolean isLogged;
    public final Monitors monitors = new Monitors();
    public final Map<Long, SimChannel> channels = new HashMap<>();
    /** Null unless the code is a test that starts its own servers. */
    public TestingServers testingServers;

    public SimProcess stepping;
    /** Other processes that have been given a thread to run. */
    public final Set<Integer> woken = new LinkedHashSet<>();
    /** The name of a thread outside the simulation that has woken one in it. */
    public volatile String intruder;
    /** The exception that has ended a call, a thread or the test, for the report's stack trace. */
    public Throwable error;

    private final Map<Thread, SimThread> threads = new IdentityHashMap<>();
    private long serial = 1000;

    public SimRun(int servers, boolean hasStalls, boolean isLogged) {
        this.servers = servers;
        this.hasStalls = hasStalls;
        this.isLogged = isLogged;
    }

    /** The simulated thread that {@code thread} is, if any. Any thread may ask. */
    public static SimThread find(Object thread) {
        SimRun run = current;
        if (run == null || !(thread instanceof Thread)) {
            return null;
        }
        synchronized (run.threads) {
            return run.threads.get(thread);
        }
    }

    public long nextSerial() {
        return serial++;
    }

    void register(SimThread thread) {
        synchronized (threads) {
            threads.put(thread.thread, thread);
        }
    }
}
