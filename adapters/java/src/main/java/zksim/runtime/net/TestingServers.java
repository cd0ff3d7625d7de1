package zksim.runtime.net;

import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import zksim.runtime.SimThread;
import zksim.runtime.hooks.EscapeHooks;

/** The servers that a test has made. The first ensemble that a client reaches is the simulated one. */
public final class TestingServers {
    /** The settings of an ensemble, which zksim must know before a run begins. */
    public record Shape(int servers, int tickMillis, int reapMillis) {}

    private static final int FIRST_PORT = 20_000;
    private static final int DEFAULT_REAP_MILLIS = 60_000;
    /** About what a real server takes, which gives its clients time to see it go. */
    private static final long START_MICROS = 100_000;

    private static final long STOP_MICROS = 10_000;

    private static final class Ensemble {
        File folder;
        boolean[] isRunning;
        Shape shape;
    }

    private static final class Member {
        Ensemble ensemble;
        int index;
        int port;
        int tickMillis;
        boolean deletesData;
        boolean isRunning;
        boolean isClosed;
    }

    public final List<File> temporaryFiles = new ArrayList<>();

    private final Map<Object, Member> members = new IdentityHashMap<>();
    private final Map<Integer, Member> byPort = new HashMap<>();
    /** A server that is made on an old folder has its data. */
    private final Map<File, Ensemble> byFolder = new HashMap<>();

    private Ensemble simulated;
    private int nextPort = FIRST_PORT;

    public TestingServers() {}

    /** That of the simulated ensemble, once a client has reached it. */
    public Shape shape() {
        return simulated == null ? null : simulated.shape;
    }

    public int freePort() {
        return nextPort++;
    }

    public int port(Object server) {
        return member(server).port;
    }

    public void add(Object server, int index) {
        List<?> specs = (List<?>) get(server, "getInstanceSpecs");
        Object spec = specs.get(index);
        Member member = new Member();
        member.ensemble = byFolder.computeIfAbsent((File) get(specs.get(0), "getDataDirectory"), folder -> {
            Ensemble ensemble = new Ensemble();
            ensemble.folder = folder;
            ensemble.isRunning = new boolean[specs.size()];
            return ensemble;
        });
        member.index = index;
        member.port = (int) get(spec, "getPort") > 0 ? (int) get(spec, "getPort") : freePort();
        member.tickMillis = (int) get(spec, "getTickTime");
        member.deletesData = (boolean) get(spec, "deleteDataDirectoryOnClose");
        members.put(server, member);
    }

    public void start(Object server) {
        Member member = member(server);
        if (member.isRunning || member.isClosed) {
            return;
        }
        if (System.getProperty("zookeeper.serverCnxnFactory") != null) {
            EscapeHooks.refuse("puts a class of its own into the server, by zookeeper.serverCnxnFactory,");
        }
        Ensemble ensemble = member.ensemble;
        if (ensemble != simulated) {
            // These are curator-test's default tick, and ZooKeeper's property.
            int tick = member.tickMillis > 0 ? member.tickMillis : 1000 * Integer.getInteger("timing-multiple", 1);
            int reap = Integer.getInteger("znode.container.checkIntervalMs", DEFAULT_REAP_MILLIS);
            ensemble.shape = new Shape(ensemble.isRunning.length, tick, reap);
        }
        byPort.put(member.port, member);
        setRunning(member, true);
    }

    public void stop(Object server) {
        Member member = member(server);
        if (member.isRunning) {
            byPort.remove(member.port);
            setRunning(member, false);
        }
    }

    public void restart(Object server) {
        if (member(server).isClosed) {
            throw new IllegalStateException("a server that is closed cannot restart");
        }
        stop(server);
        start(server);
    }

    public void close(Object server) {
        stop(server);
        Member member = member(server);
        member.isClosed = true;
        if (member.deletesData) {
            byFolder.remove(member.ensemble.folder, member.ensemble);
        }
    }

    /** Whether the test has made none, and so expects one to be there. */
    boolean isEmpty() {
        return members.isEmpty();
    }

    /** The number of the server that listens at {@code port}, or -1. */
    int serverAt(int port) {
        Member member = byPort.get(port);
        if (member == null) {
            return -1;
        }
        if (simulated == null) {
            simulated = member.ensemble;
            int size = simulated.isRunning.length;
            if (size % 2 == 0 || size > 7) {
                simulated = null;
                EscapeHooks.refuse("needs " + size + " servers, where zksim has 1, 3, 5 or 7,");
            }
            for (int index = 0; index < size; index++) {
                if (!simulated.isRunning[index]) {
                    tell("stops", index);
                }
            }
        } else if (member.ensemble != simulated) {
            EscapeHooks.refuse("connects to a second ensemble, where a run has one,");
        }
        return member.index;
    }

    private void setRunning(Member member, boolean isRunning) {
        member.isRunning = member.ensemble.isRunning[member.index] = isRunning;
        if (member.ensemble == simulated) {
            tell(isRunning ? "starts" : "stops", member.index);
            SimThread caller = SimThread.current();
            caller.sleepUntil(caller.process.now + (isRunning ? START_MICROS : STOP_MICROS));
        }
    }

    private static void tell(String change, int index) {
        SimThread.current().process.tell("note", "note", Map.of(change, index));
    }

    private Member member(Object server) {
        if (!members.containsKey(server)) {
            EscapeHooks.refuse("uses a server that was made before the test, as by @BeforeAll,");
        }
        return members.get(server);
    }

    /** curator-test is not on the boot class path. */
    private static Object get(Object owner, String method) {
        try {
            return owner.getClass().getMethod(method).invoke(owner);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("zksim does not know this release of curator-test", error);
        }
    }
}
