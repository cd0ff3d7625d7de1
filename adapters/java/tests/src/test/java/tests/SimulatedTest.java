package tests;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static tests.Runs.assertTells;
import static tests.Runs.parse;
import static tests.Runs.withSetting;

import java.io.IOException;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.retry.RetryOneTime;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.KeeperException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;
import zksim.Failure;
import zksim.Simulated;

/** Existing tests, with one annotation. Surefire does not run the nested classes by itself. */
class SimulatedTest {
    abstract static class OnAServer {
        static final Set<String> RUNS = ConcurrentHashMap.newKeySet();

        TestingServer server;
        CuratorFramework client;

        @BeforeEach
        void start() throws Exception {
            server = new TestingServer();
            client = CuratorFrameworkFactory.newClient(server.getConnectString(), 5000, 5000, new RetryOneTime(100));
            client.start();
        }

        @AfterEach
        void stop() throws IOException {
            client.close();
            server.close();
        }
    }

    @Simulated(seeds = 20)
    static class Sound extends OnAServer {
        @Test
        void dataOutlastsARestart() throws Exception {
            RUNS.add(UUID.randomUUID().toString());
            client.create().forPath("/fresh");
            server.restart();
            MINUTES.sleep(1);
            assertNotNull(client.checkExists().forPath("/fresh"));
            server.stop();
            assertThrows(
                    KeeperException.ConnectionLossException.class,
                    () -> client.delete().forPath("/fresh"));
        }

        @ParameterizedTest
        @ValueSource(strings = {"/a", "/b"})
        void takesParameters(String path) throws Exception {
            assertEquals(path, client.create().forPath(path));
        }
    }

    @Simulated
    static class Flaky extends OnAServer {
        @Test
        void assumesThatACacheIsUpToDate() throws Exception {
            try (CuratorCache cache = CuratorCache.build(client, "/node")) {
                cache.start();
                client.create().forPath("/node");
                Thread.sleep(20);
                assertTrue(cache.get("/node").isPresent(), "the cache has the node");
            }
        }
    }

    @Simulated(seeds = 2)
    static class FailsInTearDown extends OnAServer {
        @Test
        void passes() {
            assertNotNull(server);
        }

        @AfterEach
        void check() {
            assertNull(server, "tear-down is run");
        }
    }

    @Simulated(seeds = 2)
    static class TwoEnsembles extends OnAServer {
        @Test
        void usesBoth() throws Exception {
            client.blockUntilConnected();
            try (TestingServer other = new TestingServer();
                    CuratorFramework second =
                            CuratorFrameworkFactory.newClient(other.getConnectString(), new RetryOneTime(1))) {
                second.start();
                second.blockUntilConnected();
            }
        }
    }

    private static Events run(Class<?> tests) {
        return EngineTestKit.engine("junit-jupiter")
                .selectors(selectClass(tests))
                .execute()
                .testEvents();
    }

    private static Throwable errorOf(Class<?> tests) {
        return run(tests)
                .failed()
                .list()
                .get(0)
                .getRequiredPayload(TestExecutionResult.class)
                .getThrowable()
                .orElseThrow();
    }

    @Test
    void eachSeedHasItsOwnSetUp() {
        run(Sound.class).assertStatistics(tests -> tests.succeeded(3).failed(0));
        assertEquals(20, OnAServer.RUNS.size());
    }

    @Test
    void aFlakyTestFailsAndItsSeedReplays() {
        Failure failure = assertInstanceOf(Failure.class, errorOf(Flaky.class));
        assertTells("the cache has the node.*stalls a thread", failure);
        String seed =
                parse(failure.report()).getAsJsonObject("failure").get("seed").getAsString();
        assertTells("FAIL after 1 run.*the cache has the node", withSetting("seed", seed, () -> errorOf(Flaky.class)));
    }

    @Test
    void tearDownCanFailATest() {
        assertTells("tear-down is run", errorOf(FailsInTearDown.class));
    }

    @Test
    void aSecondEnsembleIsRefusedByName() {
        assertTells("connects to a second ensemble", errorOf(TwoEnsembles.class));
    }
}
