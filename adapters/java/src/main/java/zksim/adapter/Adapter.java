package zksim.adapter;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import zksim.agent.Agent;
import zksim.runtime.net.TestingServers.Shape;

/** Serves one zksim. It needs a thread of its own, which zksim keeps to one core. */
public final class Adapter {
    private static final int VERSION = 1;
    private static final Path OWN_THREAD = Path.of("/proc/thread-self");

    /** What the last run threw, if anything. */
    public Throwable error;
    /** The stacks of the threads that the last run left waiting. */
    public List<Throwable> stacks = List.of();
    /** The ensemble on offer. If a test makes another, this becomes that one, and serving ends. */
    public Shape shape;

    /** Whether it has met a thread that it could not stop. */
    public boolean isSpent;

    private final List<Offer> offers;
    private Run run;

    public Adapter(List<Offer> offers) {
        this.offers = offers;
    }

    /** Returns when zksim closes the pipe. */
    public void serve(Pipe pipe) throws IOException {
        Console console = Console.install();
        try {
            pipe.send(hello());
            JsonObject command = pipe.receive();
            while (command != null && obey(command, pipe)) {
                command = pipe.receive();
            }
        } finally {
            if (run != null) {
                run.end();
            }
            console.remove();
        }
    }

    private Map<String, Object> hello() throws IOException {
        Map<String, Object> hello = new HashMap<>();
        hello.put("zksim_adapter", VERSION);
        hello.put("scenarios", offers);
        hello.put("warms_up", true);
        hello.put("awaits_connect", true);
        hello.put("is_debugged", Driver.IS_DEBUGGED);
        if (Files.isSymbolicLink(OWN_THREAD)) {
            hello.put(
                    "thread",
                    Integer.valueOf(
                            Files.readSymbolicLink(OWN_THREAD).getFileName().toString()));
        }
        return hello;
    }

    private boolean obey(JsonObject command, Pipe pipe) throws IOException {
        switch (command.get("do").getAsString()) {
            case "begin" -> {
                String name = command.get("scenario").getAsString();
                Offer offer = offers.stream()
                        .filter(each -> each.name.equals(name))
                        .findFirst()
                        .orElseThrow();
                run = new Run(offer, command, new Driver(pipe));
                stacks = List.of();
            }
            case "step" -> {
                Map<String, Object> answer = run.step(command);
                error = run.sim.error;
                isSpent |= Boolean.TRUE.equals(answer.get("is_spent"));
                Shape made = run.sim.testingServers == null ? null : run.sim.testingServers.shape();
                if (made != null && !made.equals(shape)) {
                    shape = made;
                    return false;
                }
                pipe.send(answer);
            }
            case "kill" -> run.kill(command.get("process").getAsInt());
            case "describe" -> {
                StuckThreads stuck = run.describe();
                stacks = stuck.stacks();
                pipe.send(Map.of("remarks", stuck.remarks()));
            }
            case "end" -> {
                Map<String, Object> answer = run.end();
                run = null;
                Agent.require();
                pipe.send(answer);
            }
            default -> throw new IOException("zksim has sent a command that this adapter does not know: " + command);
        }
        return true;
    }

    static long loadedClasses() {
        return ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
    }
}
