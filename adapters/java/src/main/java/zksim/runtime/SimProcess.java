package zksim.runtime;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** One life of a client process: its threads, which take turns in an order that the seed decides, and its clock. */
public final class SimProcess {
    /** How many switch points a thread passes, on average, before it is preempted. Each process draws one. */
    private static final int[] PREEMPTION_INTERVALS = {4, 16, 64, 256};

    /** At each preemption. With a high one, all stalls come during start-up. */
    private static final double[] STALL_CHANCES = {0, 0, 0.003, 0.01, 0.03, 0.1};

    private static final int MAX_STALLS = 10;
    private static final double MAX_STALL_MICROS = 300_000;
    private static final int SPIN_LIMIT = 50_000;

    public final SimRun run;
    public final int id;
    public final String name;
    /** What the code under test draws from. */
    public final SplittableRandom random;

    public final List<SimThread> threads = new ArrayList<>();
    /** Lines for zksim, as in {@code docs/adapters.md}. */
    public final List<Map<String, Object>> outputs = new ArrayList<>();
    /** Microseconds. */
    public long now;

    public boolean isAlive = true;
    /** While a call is in progress that must return before any time passes. */
    public boolean isUrgent;

    public SimThread stalled;

    final SplittableRandom choices;

    private final List<SimThread> ready = new ArrayList<>();
    /** Threads that run only when none is ready. Many races need the others to get a long way first. */
    private final List<SimThread> deferred = new ArrayList<>();

    private final Map<String, Object> singletons = new HashMap<>();
    private final int interval;
    private final double stallChance;
    private int stallsLeft;
    private int work;

    public SimProcess(SimRun run, int id, String name, long seed) {
        this.run = run;
        this.id = id;
        this.name = name;
        choices = new SplittableRandom(seed);
        random = choices.split();
        int last = PREEMPTION_INTERVALS.length - 1;
        boolean isVaried = run.hasStalls || run.testingServers != null;
        interval = PREEMPTION_INTERVALS[isVaried ? choices.nextInt(last + 1) : last];
        stallChance = STALL_CHANCES[choices.nextInt(STALL_CHANCES.length)];
        stallsLeft = run.hasStalls ? MAX_STALLS : 0;
    }

    /** Takes in a thread that is about to start. */
    public SimThread adopt(Thread thread) {
        SimThread adopted = new SimThread(this, thread);
        threads.add(adopted);
        run.register(adopted);
        ready.add(adopted);
        return adopted;
    }

    /** Adds an output of that kind. {@code fields} are names and values in turn. */
    public void tell(String kind, Object... fields) {
        Map<String, Object> output = new LinkedHashMap<>();
        output.put("is", kind);
        for (int i = 0; i < fields.length; i += 2) {
            output.put((String) fields[i], fields[i + 1]);
        }
        outputs.add(output);
    }

    public void fail(String property, String summary) {
        tell("fail", "property", property, "summary", summary);
    }

    /** This process's own copy of something that a JVM has one of. */
    public Object singleton(String key, Supplier<Object> make) {
        if (!singletons.containsKey(key)) {
            singletons.put(key, make.get());
        }
        return singletons.get(key);
    }

    /** The time after {@code nanos}, rounded up. */
    public long after(long nanos) {
        return nanos > Long.MAX_VALUE / 2 ? SimThread.NEVER : now + (nanos + 999) / 1000;
    }

    public void advance(long to) {
        now = to;
        work = 0;
        for (SimThread thread : threads) {
            if (thread.deadline <= to) {
                thread.wake();
            }
        }
    }

    /** When the first timer of that sort ends. */
    public long nextTimer(boolean isHeartbeat) {
        long first = SimThread.NEVER;
        for (SimThread thread : threads) {
            if (thread.isHeartbeat == isHeartbeat) {
                first = Math.min(first, thread.deadline);
            }
        }
        return first;
    }

    void makeReady(SimThread thread) {
        ready.add(thread);
        if (isAlive && this != run.stepping) {
            run.woken.add(id);
        }
    }

    /** Puts the running thread back in line, unless it is alone there. */
    boolean putBack(SimThread thread) {
        return !(ready.isEmpty() && deferred.isEmpty()) && (choices.nextBoolean() ? ready : deferred).add(thread);
    }

    SimThread next() {
        while (!ready.isEmpty() || !deferred.isEmpty()) {
            List<SimThread> line = ready.isEmpty() ? deferred : ready;
            SimThread next = line.remove(line.size() > 1 ? choices.nextInt(line.size()) : 0);
            if (run.monitors.admits(next)) {
                return next;
            }
        }
        return null;
    }

    int drawCountdown() {
        return choices.nextInt(2 * interval);
    }

    boolean isSpinning() {
        return ++work % SPIN_LIMIT == 0;
    }

    /** By chance, holds {@code caller} back while the others run and time passes. */
    boolean mayStall(SimThread caller) {
        if (stallsLeft == 0 || !caller.mayStall || stalled != null || isUrgent || choices.nextDouble() >= stallChance) {
            return false;
        }
        stallsLeft--;
        stalled = caller;
        tell("stalled", "thread", "a thread at " + Places.ofCaller());
        caller.block(now + (long) StrictMath.pow(MAX_STALL_MICROS, 0.5 + choices.nextDouble() / 2), false);
        stalled = null;
        tell("stalled", "thread", null);
        return true;
    }
}
