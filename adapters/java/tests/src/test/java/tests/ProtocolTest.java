package tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tests.Runs.assertTells;
import static tests.Runs.failureOf;
import static tests.Runs.judged;
import static tests.Runs.parse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.CreateMode;
import org.junit.jupiter.api.Test;
import zksim.Actor;
import zksim.Failure;
import zksim.Protocol;

/** Roles under faults. */
class ProtocolTest {
    private static CuratorFramework connect(Actor actor) {
        CuratorFramework client =
                CuratorFrameworkFactory.newClient(actor.hosts(), actor.sessionTimeoutMs(), 5000, new RetryForever(500));
        client.start();
        return client;
    }

    private static Protocol<Void> brokers(Runs.Code register) {
        return Protocol.create()
                .service("broker", 1, 2, (actor, shared) -> register.run(actor))
                .role("admin", 1, 1, (actor, shared) -> {
                    CuratorFramework client = connect(actor);
                    actor.sleep(Duration.ofSeconds(20));
                    actor.eventually(
                            "every broker is listed",
                            () -> client.getChildren().forPath("/brokers"),
                            listed -> listed.size() == actor.countOf("broker"));
                })
                .set("random_faults", List.of("expiry"));
    }

    @Test
    void aNodeThatComesBackIsListedInTheEnd() {
        String report = brokers(actor -> new PersistentNode(
                                connect(actor), CreateMode.EPHEMERAL, false, "/brokers/" + actor.number(), new byte[0])
                        .start())
                .check(30);
        assertEquals(30, judged("every broker is listed", report));
    }

    @Test
    void oneThatDoesNotIsFoundSavedDrawnAndReplayed() {
        Protocol<Void> protocol = brokers(actor -> connect(actor)
                .create()
                .creatingParentsIfNeeded()
                .withMode(CreateMode.EPHEMERAL)
                .forPath("/brokers/" + actor.number()));
        Failure failure = failureOf(protocol);
        assertTells(
                "every broker is listed.*shrunk to 1 fault.*Replay: mvn test -Dtest='ProtocolTest#oneThat", failure);
        Path saved = Path.of(
                parse(failure.report()).getAsJsonObject("failure").get("file").getAsString());
        assertTrue(Files.exists(Path.of(saved.toString().replace(".json", ".html"))));
        Failure replayed = assertThrows(Failure.class, () -> protocol.checkSaved(saved));
        assertFalse(parse(replayed.report()).get("diverged").getAsBoolean());
    }

    @Test
    void aCrashStrikesEveryThreadAndRunsNoFinally() {
        String report = Protocol.sharing(AtomicInteger::new)
                .role("worker", 1, 1, (actor, life) -> {
                    life.set(actor.restarts());
                    new Thread(() -> {
                                for (int tick = 0; tick < 50; tick++) {
                                    actor.always("no thread of an old life runs", life.get() == actor.restarts());
                                    LockSupport.parkNanos(100_000_000);
                                }
                            })
                            .start();
                    boolean hasSlept = false;
                    try {
                        actor.sleep(Duration.ofSeconds(5));
                        hasSlept = true;
                    } finally {
                        actor.always("only a sleep that ends runs its finally", hasSlept);
                    }
                    actor.sometimes("it has restarted", actor.restarts() > 0);
                })
                .set("faults", List.of(Map.of("kind", "client-crash", "client", 0, "at", "1s", "lasts", "1s")))
                .check(10);
        assertEquals(
                10,
                parse(report)
                        .getAsJsonObject("sometimes")
                        .get("it has restarted")
                        .getAsInt());
    }

    @Test
    void twoLeadersAreFound() {
        assertTells(
                "mutual-exclusion is broken",
                failureOf(Protocol.create()
                        .role("candidate", 2, 2, (actor, shared) -> {
                            connect(actor).blockUntilConnected();
                            actor.leads();
                            actor.sleep(Duration.ofSeconds(1));
                            actor.stepsDown();
                        })
                        .demand("mutual-exclusion")
                        .set("faults", List.of())));
    }
}
