package findings;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import findings.Relay.Loses;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingCluster;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.junit.jupiter.api.Test;

/** The findings of {@code docs/findings.md} in locks and elections. */
class LocksTest extends OnRealZooKeeper {
    @Test
    void acquireThrowsNullPointerExceptionAndLeavesItsNode() throws Exception {
        direct.create().forPath("/lock");
        relay.trap(CREATE, "lock-", Loses.REQUEST);
        relay.trap(CREATE, "lock-", Loses.REPLY);
        assertThrows(NullPointerException.class, new InterProcessMutex(relayed, "/lock")::acquire);
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(1, children("/lock").size());
    }

    @Test
    void aMutexIsHeldByTheNodeOfAnOldSession() throws Exception {
        relayed = connect(relay.hosts(), SESSION_MILLIS, new RetryForever(100));
        InterProcessMutex first = new InterProcessMutex(direct, "/lock");
        InterProcessMutex second = new InterProcessMutex(relayed, "/lock");
        first.acquire();
        Future<?> acquired = inBackground(second::acquire);
        waitUntil(() -> children("/lock").size() == 2);
        ZooKeeper old = outliveSession();
        first.release();
        acquired.get();
        old.close();
        assertTrue(first.acquire(30, SECONDS));
        assertTrue(second.isAcquiredInThisProcess());
    }

    @Test
    void aSemaphoreGivesALeaseThatIsGone() throws Exception {
        relay.trap(DELETE, "/locks/", Loses.REQUEST, () -> {
            takeOverSession().close();
            relay.isDown = false;
        });
        new InterProcessSemaphoreV2(relayed, "/lock", 1).acquire();
        assertNotNull(new InterProcessSemaphoreV2(direct, "/lock", 1).acquire(30, SECONDS));
    }

    @Test
    void aTimedAcquireWaitsThroughAnOutage() throws Exception {
        relay.cut();
        Future<?> acquired = inBackground(() -> new InterProcessMutex(relayed, "/lock").acquire(10, MILLISECONDS));
        assertThrows(TimeoutException.class, () -> acquired.get(PATIENCE_MILLIS, MILLISECONDS));
    }

    @Test
    void aLatchLosesItsPlaceWithAReply() throws Exception {
        direct.create().forPath("/lock");
        LeaderLatch first = new LeaderLatch(connect(relay.hosts(), 30_000, new RetryNTimes(3, 5000)), "/lock", "first");
        LeaderLatch second = new LeaderLatch(direct, "/lock", "second");
        relay.trap(CREATE, "latch-", Loses.REPLY, second::start);
        first.start();
        waitUntil(() -> children("/lock").size() == 3);
        assertFalse(first.hasLeadership() || second.hasLeadership());
    }

    @Test
    void aLatchDoesNotSeeItsNodeGo() throws Exception {
        LeaderLatch leader = new LeaderLatch(direct, "/lock", "leader");
        leader.start();
        leader.await();
        new LeaderLatch(relayed, "/lock", "waiter").start();
        waitUntil(() -> children("/lock").size() == 2);
        ZooKeeper old = outliveSession();
        Thread.sleep(PATIENCE_MILLIS);
        old.close();
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(1, leader.getParticipants().size());
    }

    @Test
    void aSelectorWaitsBehindItsOwnNode() throws Exception {
        TestingCluster cluster = closing(new TestingCluster(onLoopback(), onLoopback(), onLoopback()));
        cluster.start();
        CuratorFramework observer = connect(cluster.getConnectString());
        observer.create().forPath("/lock");
        List<InstanceSpec> servers = List.copyOf(cluster.getInstances());
        Relay moving = closing(new Relay(servers.get(0).getPort()));
        LeaderSelector selector = closing(new LeaderSelector(
                connect(moving.hosts(), 30_000, new RetryForever(1000)), "/lock", new LeaderSelectorListenerAdapter() {
                    @Override
                    public void takeLeadership(CuratorFramework client) throws InterruptedException {
                        Thread.sleep(Long.MAX_VALUE);
                    }
                }));
        Semaphore sent = new Semaphore(0);
        moving.trap(CREATE, "lock-", Loses.NOTHING, sent::release);
        moving.trap(GET_CHILDREN, "/lock", Loses.NOTHING, sent::release);
        // A server appends to its log under that monitor, so this is what slow disks do.
        synchronized (logOf(servers.get(0))) {
            synchronized (logOf(servers.get(1))) {
                selector.start();
                sent.acquire();
                Thread.sleep(500);
                moving.port = servers.get(1).getPort();
                moving.reset();
                sent.acquire();
                Thread.sleep(500);
            }
        }
        selector.requeue();
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(2, observer.getChildren().forPath("/lock").size());
        assertFalse(selector.hasLeadership());
    }

    private static Object logOf(InstanceSpec server) throws ReflectiveOperationException {
        Object logs = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread instanceof QuorumPeer peer && peer.getClientPort() == server.getPort())
                .map(peer -> ((QuorumPeer) peer).getTxnFactory())
                .findAny()
                .orElseThrow();
        Field log = logs.getClass().getDeclaredField("txnLog");
        log.setAccessible(true);
        return log.get(logs);
    }
}
