package zksim.adapter;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import zksim.Actor;
import zksim.runtime.Places;
import zksim.runtime.SimProcess;
import zksim.runtime.net.SimChannel;

final class ProcessActor implements Actor {
    private static final int PORT = 2181;

    private record Look(Callable<String> find, Semaphore checked) {}

    final Run run;

    private final SimProcess process;
    private final int number;
    private final int restarts;
    private final List<Look> looks = new ArrayList<>();

    ProcessActor(Run run, SimProcess process, int number, int restarts) {
        this.run = run;
        this.process = process;
        this.number = number;
        this.restarts = restarts;
    }

    @Override
    public String name() {
        return process.name;
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public int restarts() {
        return restarts;
    }

    @Override
    public String hosts() {
        StringJoiner hosts = new StringJoiner(",");
        for (int server = 0; server < run.sim.servers; server++) {
            hosts.add(SimChannel.hostOf(server) + ":" + PORT);
        }
        return hosts.toString();
    }

    @Override
    public int sessionTimeoutMs() {
        return run.sessionTimeoutMs;
    }

    @Override
    public boolean isVaried() {
        return run.sim.hasStalls;
    }

    @Override
    public int countOf(String role) {
        if (!run.counts.containsKey(role)) {
            throw new AssertionError("there is no role called " + role);
        }
        return run.counts.get(role);
    }

    @Override
    public void always(String name, boolean holds, Object... values) {
        process.tell("always", "name", name, "found", holds ? null : found(values, Places.ofCaller()));
    }

    private static String found(Object[] values, String place) {
        String shown = Arrays.deepToString(values);
        return (values.length == 0 ? "" : shown.substring(1, shown.length() - 1) + " ") + "at " + place;
    }

    @Override
    public void sometimes(String name, boolean isMet) {
        process.tell("sometimes", "name", name, "is_met", isMet);
    }

    @Override
    public <T> void eventually(String name, Callable<T> look, Predicate<T> holds) {
        String place = Places.ofCaller();
        Semaphore checked = new Semaphore(0);
        process.tell("eventually", "name", name, "look", looks.size());
        looks.add(new Look(
                () -> {
                    T seen = look.call();
                    return holds.test(seen) ? null : found(new Object[] {seen}, place);
                },
                checked));
        checked.acquireUninterruptibly();
    }

    String look(int index) throws Exception {
        return looks.get(index).find.call();
    }

    void checked(int index) {
        looks.get(index).checked.release();
    }

    @Override
    public void say(String words) {
        process.tell("say", "words", String.valueOf(words));
    }

    @Override
    public void sleep(Duration duration) throws InterruptedException {
        long micros = Math.max(0, TimeUnit.MICROSECONDS.convert(duration));
        process.tell("progress", "ahead", micros);
        TimeUnit.MICROSECONDS.sleep(micros);
    }

    @Override
    public void leads() {
        process.tell("note", "note", Collections.singletonMap("leads", null));
    }

    @Override
    public void leads(long token) {
        process.tell("note", "note", Collections.singletonMap("leads", token));
    }

    @Override
    public void stepsDown() {
        process.tell("note", "note", "steps_down");
    }
}
