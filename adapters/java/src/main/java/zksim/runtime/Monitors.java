package zksim.runtime;

import java.util.ArrayList;
import java.util.List;

/** Who holds and waits for each monitor. A thread takes the real one only once it has it here, and so never blocks. */
public final class Monitors {
    private static final class Held {
        Object object;
        SimThread owner;
        int count;
    }

    /** Few are held at a time, and a map would draw identity hashes. */
    private final List<Held> held = new ArrayList<>();

    private final List<SimThread> contenders = new ArrayList<>();
    private final List<SimThread> waiters = new ArrayList<>();

    Monitors() {}

    public void enter(SimThread caller, Object object) {
        Held monitor = find(object);
        if (monitor != null && monitor.owner == caller) {
            monitor.count++;
            return;
        }
        if (monitor != null) {
            caller.dieIfKilled();
            caller.wants = object;
            contenders.add(caller);
            caller.block(SimThread.NEVER, false);
            caller.wants = null;
        }
        take(caller, object, 1);
    }

    public void exit(SimThread caller, Object object) {
        Held monitor = find(object);
        if (monitor != null && monitor.owner == caller && --monitor.count == 0) {
            release(monitor);
        }
    }

    /** Waits as {@code Object.wait} does, and says whether a notification ended that. */
    public boolean await(SimThread caller, Object object, long until) {
        caller.dieIfKilled();
        // The JDK's own synchronized methods, such as Thread.join, hold only the real monitor.
        Held monitor = find(object);
        if (monitor != null) {
            release(monitor);
        }
        caller.wants = caller.waitsIn = object;
        waiters.add(caller);
        try {
            caller.block(until, false);
            return !waiters.remove(caller);
        } finally {
            caller.wants = caller.waitsIn = null;
            if (monitor != null) {
                take(caller, object, monitor.count);
            }
        }
    }

    public void wakeWaiters(Object object, boolean all, SimThread caller) {
        List<SimThread> chosen = new ArrayList<>();
        for (SimThread waiter : waiters) {
            if (waiter.waitsIn == object && waiter.isWaiting() && !contenders.contains(waiter)) {
                chosen.add(waiter);
            }
        }
        if (!all && chosen.size() > 1) {
            chosen = List.of(chosen.get(caller.process.choices.nextInt(chosen.size())));
        }
        for (SimThread waiter : chosen) {
            waiters.remove(waiter);
            waiter.wake();
        }
    }

    /** A killed process that keeps a live one waiting. Only here do processes share a class's monitors. */
    public SimProcess deadOwner() {
        for (SimThread contender : contenders) {
            Held monitor = find(contender.wants);
            if (contender.process.isAlive && monitor != null && !monitor.owner.process.isAlive) {
                return monitor.owner.process;
            }
        }
        return null;
    }

    /** Whether a thread that is ready can run. If not, it waits for its monitor. */
    boolean admits(SimThread thread) {
        if (thread.wants == null) {
            return true;
        }
        contenders.remove(thread);
        // One that is killed on its way in does not take the real monitor.
        if (find(thread.wants) == null || !thread.process.isAlive && thread.waitsIn == null) {
            return true;
        }
        thread.keepWaiting();
        contenders.add(thread);
        return false;
    }

    private Held find(Object object) {
        for (int i = held.size() - 1; i >= 0; i--) {
            if (held.get(i).object == object) {
                return held.get(i);
            }
        }
        return null;
    }

    private void take(SimThread owner, Object object, int count) {
        Held monitor = new Held();
        monitor.object = object;
        monitor.owner = owner;
        monitor.count = count;
        held.add(monitor);
    }

    private void release(Held monitor) {
        held.remove(monitor);
        for (int i = 0; i < contenders.size(); i++) {
            if (contenders.get(i).wants == monitor.object) {
                contenders.get(i).wake();
            }
        }
    }
}
