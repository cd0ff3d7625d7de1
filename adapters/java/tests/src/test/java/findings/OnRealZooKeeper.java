package findings;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.curator.RetryPolicy;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A real server for each test, with one client that is connected to it directly and one through a relay. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
abstract class OnRealZooKeeper {
    static final Set<Integer> CREATE = Set.of(OpCode.create, OpCode.create2);
    static final Set<Integer> DELETE = Set.of(OpCode.delete);
    static final Set<Integer> SET_DATA = Set.of(OpCode.setData);
    static final Set<Integer> GET_CHILDREN = Set.of(OpCode.getChildren, OpCode.getChildren2);
    static final int SESSION_MILLIS = 6000;
    /** Long enough for what is not stuck to finish. */
    static final long PATIENCE_MILLIS = 3000;

    TestingServer server;
    Relay relay;
    CuratorFramework direct;
    CuratorFramework relayed;

    private final Deque<Closeable> opened = new ArrayDeque<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @BeforeEach
    void start() throws Exception {
        // Servers share ports and static state, and one that fails to start ends the JVM.
        synchronized (OnRealZooKeeper.class) {
            server = closing(new TestingServer(onLoopback(), true));
            relay = closing(new Relay(server.getPort()));
        }
        direct = connect(server.getConnectString());
        relayed = connect(relay.hosts());
    }

    @AfterEach
    void stop() throws IOException {
        threads.shutdownNow();
        for (Closeable each : opened) {
            each.close();
        }
    }

    static InstanceSpec onLoopback() {
        Map<String, Object> settings = Map.of("clientPortAddress", "127.0.0.1", "admin.enableServer", "false");
        return new InstanceSpec(null, -1, -1, -1, true, -1, 2000, -1, settings, "127.0.0.1");
    }

    <T extends Closeable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    CuratorFramework connect(String hosts) throws InterruptedException {
        return connect(hosts, SESSION_MILLIS, new ExponentialBackoffRetry(1000, 3));
    }

    CuratorFramework connect(String hosts, int sessionMillis, RetryPolicy retries) throws InterruptedException {
        CuratorFramework client = closing(CuratorFrameworkFactory.builder()
                .connectString(hosts)
                .ensembleTracker(false)
                .sessionTimeoutMs(sessionMillis)
                .connectionTimeoutMs(sessionMillis)
                .retryPolicy(retries)
                .build());
        client.start();
        client.blockUntilConnected();
        return client;
    }

    Future<?> inBackground(Relay.Step step) {
        return threads.submit(() -> {
            step.run();
            return null;
        });
    }

    List<String> children(String path) throws Exception {
        return direct.checkExists().forPath(path) == null
                ? List.of()
                : direct.getChildren().forPath(path);
    }

    static long sessionOf(CuratorFramework client) throws Exception {
        return client.getZookeeperClient().getZooKeeper().getSessionId();
    }

    /** Cuts the relayed client off, and keeps its session alive until the result is closed. */
    ZooKeeper takeOverSession() throws Exception {
        ZooKeeper own = relayed.getZookeeperClient().getZooKeeper();
        relay.cut();
        ZooKeeper other = new ZooKeeper(
                server.getConnectString(), SESSION_MILLIS, event -> {}, own.getSessionId(), own.getSessionPasswd());
        other.exists("/", false);
        return other;
    }

    /** The relayed client gives its session up while the server has it, as when the whole ensemble has been down. */
    ZooKeeper outliveSession() throws Exception {
        ZooKeeper old = takeOverSession();
        awaitNewSession(old.getSessionId());
        return old;
    }

    void awaitNewSession(long old) throws Exception {
        waitUntil(() -> sessionOf(relayed) != old);
        relay.isDown = false;
        relayed.blockUntilConnected();
    }

    static void waitUntil(Callable<Boolean> isSo) throws Exception {
        while (!isSo.call()) {
            Thread.sleep(10);
        }
    }
}
