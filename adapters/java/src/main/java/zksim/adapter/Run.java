package zksim.adapter;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import zksim.runtime.SimProcess;
import zksim.runtime.SimRun;
import zksim.runtime.SimThread;
import zksim.runtime.net.SimChannel;
import zksim.runtime.net.TestingServers;

/** One run: its processes, and what zksim tells them. */
final class Run {
    final Offer offer;
    final SimRun sim;
    final int sessionTimeoutMs;
    final Map<String, Integer> counts = new HashMap<>();

    private final Driver driver;
    private final Map<Integer, Calls> living = new LinkedHashMap<>();
    private final List<SimProcess> started = new ArrayList<>();
    private final long classesBefore = Adapter.loadedClasses();
    /** Tests set properties, and one that fails may not clear them. */
    private final Properties properties = (Properties) System.getProperties().clone();

    private Object shared;

    Run(Offer offer, JsonObject begin, Driver driver) {
        this.offer = offer;
        this.driver = driver;
        sessionTimeoutMs = (int) (begin.get("session_timeout").getAsLong() / 1000);
        counts.put("client", begin.get("clients").getAsInt());
        for (JsonElement role : begin.getAsJsonArray("roles")) {
            counts.put(
                    role.getAsJsonArray().get(0).getAsString(),
                    role.getAsJsonArray().get(1).getAsInt());
        }
        sim = new SimRun(
                begin.get("servers").getAsInt(),
                begin.get("stalls").getAsBoolean(),
                begin.get("log").getAsBoolean());
        sim.testingServers = offer.makesServers ? new TestingServers() : null;
        SimRun.current = sim;
    }

    Object shared() {
        if (shared == null) {
            shared = offer.share.get();
        }
        return shared;
    }

    Map<String, Object> step(JsonObject command) {
        int id = command.get("process").getAsInt();
        JsonArray inputs = command.getAsJsonArray("inputs");
        if (!living.containsKey(id)) {
            start(id, inputs.remove(0).getAsJsonObject());
        }
        Calls calls = living.get(id);
        if (offer.makesServers && calls.hasRun) {
            return Map.of();
        }
        SimProcess process = sim.stepping = calls.process;
        process.advance(command.get("now").getAsLong());
        for (JsonElement input : inputs) {
            apply(calls, input.getAsJsonObject());
        }
        driver.runUntilIdle(process);
        // What a test leaves running ends with it, as it would with its JVM.
        if (offer.makesServers && calls.hasRun) {
            sim.channels.keySet().forEach(socket -> process.tell("close", "socket", socket));
            return Map.of("outputs", process.outputs, "is_spent", driver.hang != null);
        }
        for (SimProcess owner; (owner = sim.monitors.deadOwner()) != null && unwind(owner); ) {
            driver.runUntilIdle(process);
        }
        // An urgent call may need a lock that a stalled thread holds, and no time may pass.
        if (process.isUrgent && process.stalled != null) {
            process.stalled.wake();
            driver.runUntilIdle(process);
        }
        process.isUrgent = false;
        if (calls.wakeLossWatcher()) {
            driver.runUntilIdle(process);
        }
        sim.stepping = null;
        if (sim.intruder != null) {
            process.fail("repeatable", "leaves the simulation: a thread outside it has woken one of its own");
            sim.error = new IllegalStateException("the thread outside the simulation is " + sim.intruder);
        }
        return answer(process);
    }

    private void start(int id, JsonObject start) {
        SimProcess process = new SimProcess(
                sim, id, start.get("name").getAsString(), start.get("seed").getAsLong());
        ProcessActor actor = new ProcessActor(
                this,
                process,
                start.get("number").getAsInt(),
                start.get("restarts").getAsInt());
        living.put(id, new Calls(process, actor));
        started.add(process);
    }

    private void apply(Calls calls, JsonObject input) {
        String kind = input.get("is").getAsString();
        if (kind.equals("call")) {
            calls.process.isUrgent = input.get("at_once").getAsBoolean();
            calls.begin(input.get("call").getAsLong(), input.get("method").getAsString(), input.get("args"));
            return;
        }
        if (kind.equals("cancel")) {
            calls.cancel(input.get("call").getAsLong());
            return;
        }
        SimChannel channel = sim.channels.get(input.get("socket").getAsLong());
        if (channel != null) {
            switch (kind) {
                case "connected" -> channel.onConnected();
                case "bytes" ->
                    channel.onBytes(Base64.getDecoder().decode(input.get("data").getAsString()));
                default -> channel.onClosed();
            }
        }
    }

    private Map<String, Object> answer(SimProcess process) {
        Map<String, Object> answer = new HashMap<>();
        answer.put("outputs", new ArrayList<>(process.outputs));
        process.outputs.clear();
        for (boolean isHeartbeat : new boolean[] {false, true}) {
            long next = process.nextTimer(isHeartbeat);
            if (next != SimThread.NEVER) {
                answer.put(isHeartbeat ? "heartbeat" : "timer", next);
            }
        }
        if (!sim.woken.isEmpty()) {
            answer.put("woken", new ArrayList<>(sim.woken));
            sim.woken.clear();
        }
        if (driver.hang != null) {
            answer.put("is_spent", true);
        }
        return answer;
    }

    void kill(int id) {
        Calls calls = living.remove(id);
        if (calls != null) {
            calls.process.isAlive = false;
        }
    }

    StuckThreads describe() {
        return new StuckThreads(living.values());
    }

    /** Frees the threads. A real kill runs no {@code finally}, so that has waited until now. */
    Map<String, Object> end() {
        boolean wasCold = Adapter.loadedClasses() != classesBefore;
        started.forEach(process -> process.isAlive = false);
        boolean hasEndedAny = true;
        while (hasEndedAny) {
            hasEndedAny = false;
            for (SimProcess process : started) {
                hasEndedAny |= unwind(process);
            }
        }
        SimRun.current = null;
        System.getProperties().keySet().retainAll(properties.keySet());
        System.getProperties().putAll(properties);
        if (sim.testingServers != null) {
            sim.testingServers.temporaryFiles.forEach(Run::delete);
        }
        return Map.of("was_cold", wasCold, "is_spent", driver.hang != null);
    }

    /** Says whether any thread has ended. */
    private boolean unwind(SimProcess process) {
        int before = process.threads.size();
        process.threads.forEach(SimThread::wake);
        driver.runUntilIdle(process);
        return process.threads.size() < before;
    }

    private static void delete(File file) {
        try (Stream<Path> tree = file.exists() ? Files.walk(file.toPath()) : Stream.empty()) {
            tree.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
