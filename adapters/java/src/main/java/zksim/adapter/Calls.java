package zksim.adapter;

import com.google.gson.JsonElement;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import zksim.family.Election;
import zksim.family.Lock;
import zksim.family.Partitioner;
import zksim.runtime.Places;
import zksim.runtime.SimProcess;
import zksim.runtime.SimThread;

/**
 * Answers the workload's calls on the user's object, in one client process. They run on its main thread, as a lock that
 * belongs to a thread needs, unless that is busy.
 */
final class Calls {
    /** A dropped connection excuses an exception, but not these. */
    private static final List<Class<? extends Throwable>> BUGS = List.of(
            Error.class,
            ArithmeticException.class,
            ClassCastException.class,
            ConcurrentModificationException.class,
            IndexOutOfBoundsException.class,
            NullPointerException.class);

    private static final long NONE = -1;

    private static final class Worker {
        SimThread thread;
        /** The call whose result zksim waits for. */
        long call = NONE;

        Runnable task;
    }

    final SimProcess process;
    /** Whether a role's code has ended. */
    boolean hasRun;

    private final ProcessActor actor;
    private final List<Worker> workers = new ArrayList<>();
    private Worker lossWatcher;
    private Object tested;

    Calls(SimProcess process, ProcessActor actor) {
        this.process = process;
        this.actor = actor;
    }

    void begin(long call, String method, JsonElement arguments) {
        if (method.equals("lost")) {
            watchForLoss(call);
            return;
        }
        Worker worker = idleWorker();
        Object receiver = tested;
        worker.call = call;
        worker.task = () -> answer(worker, receiver, method, arguments);
        worker.thread.wake();
    }

    /** An interrupt is a call that the workload has not made, so only the result is dropped. */
    void cancel(long call) {
        for (Worker worker : workers) {
            worker.call = worker.call == call ? NONE : worker.call;
        }
        if (lossWatcher != null && lossWatcher.call == call) {
            lossWatcher.call = NONE;
        }
    }

    boolean isInCall(SimThread thread) {
        return workers.stream().anyMatch(worker -> worker.thread == thread && worker.call != NONE);
    }

    /** Has the holder asked again whether it holds, if there is one. */
    boolean wakeLossWatcher() {
        if (lossWatcher == null || lossWatcher.call == NONE || lossWatcher.task != null) {
            return false;
        }
        lossWatcher.task = () -> {
            if (!holds()) {
                finish(lossWatcher, "returned", "value", null);
            }
        };
        lossWatcher.thread.wake();
        return true;
    }

    private void watchForLoss(long call) {
        if (actor.run.offer.features.contains("holds")) {
            lossWatcher = lossWatcher == null ? spawn("holds") : lossWatcher;
            lossWatcher.thread.mayStall = false;
            lossWatcher.call = call;
        }
    }

    private boolean holds() {
        if (tested instanceof Partitioner partitioner) {
            return partitioner.holds();
        }
        return tested instanceof Lock lock ? lock.holds() : ((Election) tested).holds();
    }

    private Worker idleWorker() {
        for (Worker worker : workers) {
            if (worker.task == null) {
                return worker;
            }
        }
        workers.add(spawn(workers.isEmpty() ? "main" : "caller-" + workers.size()));
        return workers.get(workers.size() - 1);
    }

    private Worker spawn(String name) {
        Worker worker = new Worker();
        Thread thread = new Thread(null, () -> work(worker), name, 0, false);
        thread.setDaemon(true);
        worker.thread = process.adopt(thread);
        thread.start();
        return worker;
    }

    private static void work(Worker worker) {
        while (true) {
            while (worker.task == null) {
                worker.thread.block(SimThread.NEVER, false);
            }
            worker.task.run();
            worker.task = null;
        }
    }

    private void answer(Worker worker, Object receiver, String method, JsonElement arguments) {
        try {
            Object result = perform(receiver, method, arguments);
            finish(worker, "returned", "value", Values.encode(result));
        } catch (Exception wrapped) {
            Throwable error = wrapped instanceof InvocationTargetException ? wrapped.getCause() : wrapped;
            worker.thread.dieIfKilled();
            process.run.error = error;
            if (BUGS.stream().anyMatch(bug -> bug.isInstance(error))) {
                process.fail("no-panic", "throws " + Places.describe(error));
            } else {
                finish(worker, "raised", "error", Places.describe(error));
            }
        }
        hasRun |= method.equals("run");
    }

    private Object perform(Object receiver, String name, JsonElement arguments) throws Exception {
        switch (name) {
            case "open" ->
                tested = actor.run.offer.opener.open(
                        actor, arguments.getAsJsonArray().get(0).getAsString());
            case "checked" -> actor.checked(arguments.getAsJsonArray().get(0).getAsInt());
            case "look" -> {
                return actor.look(arguments.getAsJsonArray().get(0).getAsInt());
            }
            default -> {
                Method method = Values.method(actor.run.offer.calls, name);
                return method.invoke(receiver, Values.decode(method, arguments));
            }
        }
        return null;
    }

    private void finish(Worker worker, String outcome, String field, Object value) {
        if (worker.call != NONE) {
            process.tell(outcome, "call", worker.call, field, value);
            worker.call = NONE;
        }
    }
}
