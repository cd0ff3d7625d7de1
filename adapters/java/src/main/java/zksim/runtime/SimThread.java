package zksim.runtime;

import java.util.SplittableRandom;

/** A thread of a client process. It is a real thread that waits for its turn. Times are its process's microseconds. */
public final class SimThread {
    public static final long NEVER = Long.MAX_VALUE;

    private static final long FIRST_SPIN_PAUSE = 1000;
    private static final long MAX_SPIN_PAUSE = 1_000_000;
    /** A thread that survives its own end this often is left waiting. */
    private static final int MAX_KILLS = 1000;
    /** Curator's thread polls for ever, so it must not keep a run from coming to rest. */
    private static final String POLLING_THREAD = "Curator-ConnectionStateManager";

    public final Thread thread;
    public final SimProcess process;
    public final long id;
    public boolean mayStall = true;
    /** Above zero while it does what only a first run does, or what must be real. */
    public int outsideDepth;

    /** The object in whose real {@code wait} it is. */
    Object waitsIn;
    /** The object whose monitor it needs before it can go on. */
    Object wants;

    long deadline = NEVER;
    boolean isHeartbeat;

    private final SplittableRandom hashSeeds;
    private final boolean isPolling;
    private int countdown;
    private int kills;
    private long spinPause = FIRST_SPIN_PAUSE;
    private boolean hasBegun;
    private boolean isFinished;
    private boolean isWaiting;
    private boolean isParked;
    private boolean hasPermit;
    /** Its interrupt status while others run. The real one would end its wait for its turn. */
    private boolean isInterrupted;

    SimThread(SimProcess process, Thread thread) {
        this.process = process;
        this.thread = thread;
        id = process.run.nextSerial();
        hashSeeds = process.choices.split();
        countdown = process.drawCountdown();
        isPolling = thread.getName().startsWith(POLLING_THREAD);
        isInterrupted = (boolean) Jdk.INTERRUPTED.getAndSet(thread, false);
    }

    /** The calling thread, if it is in the simulation. */
    public static SimThread current() {
        SimThread caller = running();
        return caller != null && caller.outsideDepth == 0 ? caller : null;
    }

    /** As {@link #current}, even while it is outside for a time. */
    public static SimThread running() {
        SimThread running = Scheduler.running;
        return running != null && running.thread == Thread.currentThread() ? running : null;
    }

    /** Called by the thread itself before any of its code. */
    public void begin() {
        if (!hasBegun) {
            hasBegun = true;
            Scheduler.awaitTurn(this);
            Jdk.RANDOM_PROBE.set(thread, hashSeeds.nextInt() | 1);
            Jdk.RANDOM_SECONDARY_SEED.set(thread, hashSeeds.nextInt() | 1);
            resume();
        }
    }

    public boolean hasBegun() {
        return hasBegun;
    }

    public void finish() {
        isFinished = true;
        process.threads.remove(this);
        process.run.monitors.wakeWaiters(thread, true, this);
        Scheduler.switchTo(process.next());
    }

    public boolean isFinished() {
        return isFinished;
    }

    public Thread.State state() {
        if (!isWaiting) {
            return isFinished ? Thread.State.TERMINATED : Thread.State.RUNNABLE;
        }
        if (wants != null && waitsIn == null) {
            return Thread.State.BLOCKED;
        }
        return deadline == NEVER ? Thread.State.WAITING : Thread.State.TIMED_WAITING;
    }

    /** Lets the others run until {@link #wake} is called or {@code until} has come. */
    public void block(long until, boolean isHeartbeat) {
        dieIfKilled();
        deadline = until;
        this.isHeartbeat = isHeartbeat || isPolling;
        isWaiting = true;
        letOthersRun();
    }

    public void wake() {
        if (isWaiting) {
            isWaiting = false;
            deadline = NEVER;
            process.makeReady(this);
        }
    }

    /** For one that was woken, and cannot go on yet. */
    void keepWaiting() {
        isWaiting = true;
    }

    boolean isWaiting() {
        return isWaiting;
    }

    /** Ends early, with the status still set, on an interrupt. */
    public void sleepUntil(long end) {
        while (process.now < end && !thread.isInterrupted()) {
            block(end, false);
        }
    }

    public void park(long until) {
        if (!hasPermit && until > process.now && !thread.isInterrupted()) {
            isParked = true;
            block(until, false);
            isParked = false;
        }
        hasPermit = false;
        dieIfKilled();
    }

    public void unpark() {
        hasPermit = true;
        if (isParked) {
            wake();
        }
    }

    /** By another thread. */
    public void interrupt() {
        isInterrupted = true;
        if (process.stalled != this) {
            wake();
        }
    }

    public boolean isInterrupted() {
        return isInterrupted;
    }

    public void switchPoint() {
        if (--countdown < 0) {
            preempt();
        }
        seedHashes();
        countWork();
    }

    /** Code that does much without its process coming to wait is spinning, and would see real time pass. */
    public void countWork() {
        dieIfKilled();
        Scheduler.progress++;
        if (process.isSpinning()) {
            long pause = spinPause;
            // Code that sends requests is only busy.
            spinPause = process.outputs.isEmpty() ? Math.min(2 * pause, MAX_SPIN_PAUSE) : FIRST_SPIN_PAUSE;
            block(process.now + pause, false);
        }
    }

    public void preempt() {
        dieIfKilled();
        countdown = process.drawCountdown();
        if (!process.mayStall(this) && process.putBack(this)) {
            letOthersRun();
        }
    }

    public void dieIfKilled() {
        if (!process.isAlive) {
            if (++kills > MAX_KILLS) {
                process.threads.remove(this);
                Scheduler.switchTo(process.next());
                Scheduler.awaitTurn(this);
            }
            throw new Killed();
        }
    }

    private void letOthersRun() {
        SimThread next = process.next();
        if (next != this) {
            isInterrupted = (boolean) Jdk.INTERRUPTED.getAndSet(thread, false);
            Scheduler.switchTo(next);
            Scheduler.awaitTurn(this);
            resume();
        }
    }

    private void resume() {
        if (isInterrupted) {
            isInterrupted = false;
            Jdk.INTERRUPTED.setVolatile(thread, true);
        }
        seedHashes();
        dieIfKilled();
    }

    /** An object that outlasts a run draws its hash in only one. That shifts the others no further than to here. */
    private void seedHashes() {
        IdentityHashes.seed(thread, hashSeeds.nextLong());
    }
}
