package findings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import findings.Relay.Loses;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.PathChildrenCache;
import org.apache.curator.framework.recipes.cache.TreeCache;
import org.apache.curator.framework.recipes.nodes.GroupMember;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.curator.framework.recipes.queue.DistributedPriorityQueue;
import org.apache.curator.framework.recipes.queue.DistributedQueue;
import org.apache.curator.framework.recipes.queue.QueueBuilder;
import org.apache.curator.framework.recipes.queue.QueueConsumer;
import org.apache.curator.framework.recipes.queue.QueueSerializer;
import org.apache.curator.framework.recipes.queue.SimpleDistributedQueue;
import org.apache.curator.framework.recipes.shared.SharedCount;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;
import org.junit.jupiter.api.Test;

/** The findings of {@code docs/findings.md} in counters, queues, caches and nodes. */
class DataTest extends OnRealZooKeeper {
    private static class Texts implements QueueSerializer<String>, QueueConsumer<String> {
        final BlockingQueue<String> consumed = new LinkedBlockingQueue<>();

        @Override
        public byte[] serialize(String item) {
            return item.getBytes(UTF_8);
        }

        @Override
        public String deserialize(byte[] bytes) {
            return new String(bytes, UTF_8);
        }

        @Override
        public void consumeMessage(String item) throws Exception {
            consumed.add(item);
        }

        @Override
        public void stateChanged(CuratorFramework client, ConnectionState state) {}
    }

    @Test
    void anIncrementAddsTwo() throws Exception {
        DistributedAtomicLong number = new DistributedAtomicLong(relayed, "/number", new RetryNTimes(2, 10));
        number.initialize(0L);
        relay.trap(SET_DATA, "", Loses.REPLY);
        assertEquals(2, number.increment().postValue());
    }

    @Test
    void aSharedCountDeniesAWriteThatItHasMade() throws Exception {
        SharedCount count = closing(new SharedCount(relayed, "/count", 0));
        count.start();
        relay.trap(SET_DATA, "", Loses.REPLY);
        assertFalse(count.trySetCount(count.getVersionedValue(), 1));
        assertEquals(1, count.getCount());
    }

    @Test
    void anItemIsStoredTwice() throws Exception {
        direct.create().forPath("/queue");
        relay.trap(CREATE, "qn-", Loses.REPLY);
        new SimpleDistributedQueue(relayed, "/queue").offer(new byte[1]);
        assertEquals(2, children("/queue").size());
    }

    @Test
    void anItemIsLost() throws Exception {
        SimpleDistributedQueue queue = new SimpleDistributedQueue(relayed, "/queue");
        queue.offer(new byte[1]);
        relay.trap(DELETE, "", Loses.REPLY);
        assertNull(queue.poll());
        assertEquals(List.of(), children("/queue"));
    }

    @Test
    void aConsumerPassesOverAnItem() throws Exception {
        Texts texts = new Texts();
        DistributedQueue<String> producer = closing(QueueBuilder.builder(direct, null, texts, "/queue")
                .putInBackground(false)
                .buildQueue());
        producer.start();
        producer.put("first");
        producer.put("second");
        for (int tries = 0; tries < 2; tries++) {
            relay.trap(DELETE, "queue-0000000000", Loses.REQUEST);
        }
        CuratorFramework client = connect(relay.hosts(), 30_000, new RetryOneTime(1));
        closing(QueueBuilder.builder(client, texts, texts, "/queue").buildQueue())
                .start();
        assertEquals("second", texts.consumed.take());
    }

    @Test
    void aConsumerPassesOverAMoreUrgentItem() throws Exception {
        DistributedPriorityQueue<String> producer = closing(QueueBuilder.builder(direct, null, new Texts(), "/queue")
                .putInBackground(false)
                .buildPriorityQueue(0));
        producer.start();
        producer.put("first", 1);
        producer.put("last", 2);
        Texts texts = new Texts() {
            @Override
            public void consumeMessage(String item) throws Exception {
                if (item.equals("first")) {
                    producer.put("urgent", 0);
                } else {
                    consumed.add(item);
                }
            }
        };
        relay.trap(GET_CHILDREN, "/queue", Loses.NOTHING);
        relay.trap(GET_CHILDREN, "/queue", Loses.NOTHING, () -> Thread.sleep(2000));
        closing(QueueBuilder.builder(relayed, texts, texts, "/queue").buildPriorityQueue(0))
                .start();
        assertEquals("last", texts.consumed.take());
    }

    @Test
    void aCacheSaysNothingOfANodeThatWasMadeAgain() throws Exception {
        direct.create().forPath("/node", "old".getBytes(UTF_8));
        List<String> told = new CopyOnWriteArrayList<>();
        CuratorCache cache = closing(CuratorCache.build(relayed, "/node"));
        cache.listenable().addListener((type, old, node) -> told.add(type.name()));
        cache.start();
        waitUntil(() -> !told.isEmpty());
        relay.cut();
        direct.delete().forPath("/node");
        direct.create().forPath("/node", "new".getBytes(UTF_8));
        relay.isDown = false;
        waitUntil(() -> new String(cache.get("/node").orElseThrow().getData(), UTF_8).equals("new"));
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(List.of("NODE_CREATED"), told);
    }

    @Test
    @SuppressWarnings("deprecation")
    void aTreeCacheStopsWatchingAMissingRoot() throws Exception {
        TreeCache cache = closing(new TreeCache(relayed, "/root")).start();
        Thread.sleep(PATIENCE_MILLIS);
        outliveSession().close();
        Thread.sleep(PATIENCE_MILLIS);
        direct.create().forPath("/root");
        Thread.sleep(PATIENCE_MILLIS);
        assertNull(cache.getCurrentData("/root"));
    }

    @Test
    @SuppressWarnings("deprecation")
    void aChildrenCacheGivesUpOnAParentThatGoesTwice() throws Exception {
        for (int deletes = 0; deletes < 2; deletes++) {
            relay.trap(
                    GET_CHILDREN, "/cache", Loses.NOTHING, () -> direct.delete().forPath("/cache"));
        }
        PathChildrenCache cache = closing(new PathChildrenCache(relayed, "/cache", true));
        cache.start();
        Thread.sleep(PATIENCE_MILLIS);
        direct.create().creatingParentsIfNeeded().forPath("/cache/child");
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(List.of(), cache.getCurrentData());
    }

    @Test
    @SuppressWarnings("deprecation")
    void aChildrenCacheKeepsItsFirstCopyOfAChildThatWasMadeAgain() throws Exception {
        direct.create().creatingParentsIfNeeded().forPath("/cache/child", "old".getBytes(UTF_8));
        relay.trap(GET_CHILDREN, "/cache", Loses.NOTHING);
        relay.trap(
                GET_CHILDREN,
                "/cache",
                Loses.NOTHING,
                () -> direct.delete().deletingChildrenIfNeeded().forPath("/cache"));
        relay.trap(
                GET_CHILDREN,
                "/cache",
                Loses.NOTHING,
                () -> direct.create().forPath("/cache/child", "new".getBytes(UTF_8)));
        PathChildrenCache cache = closing(new PathChildrenCache(relayed, "/cache", true));
        cache.start(PathChildrenCache.StartMode.BUILD_INITIAL_CACHE);
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals("new", new String(direct.getData().forPath("/cache/child"), UTF_8));
        assertEquals("old", new String(cache.getCurrentData("/cache/child").getData(), UTF_8));
    }

    @Test
    void aProtectedNodeIsMadeTwice() throws Exception {
        direct.create().forPath("/group");
        relay.trap(CREATE, "member", Loses.REQUEST);
        // The reconnection causes a create of its own while this one is slow.
        relay.trap(CREATE, "member", Loses.NOTHING, () -> Thread.sleep(PATIENCE_MILLIS));
        CuratorFramework client = connect(relay.hosts(), 30_000, new RetryNTimes(0, 0));
        new PersistentNode(client, CreateMode.EPHEMERAL_SEQUENTIAL, true, "/group/member", new byte[0]).start();
        waitUntil(() -> !children("/group").isEmpty());
        Thread.sleep(PATIENCE_MILLIS);
        assertEquals(2, children("/group").size());
    }

    @Test
    void aRetriedUpdateOverwritesALaterOne() throws Exception {
        CuratorFramework client = connect(relay.hosts(), 30_000, new RetryForever(6000));
        PersistentNode node = closing(new PersistentNode(client, CreateMode.EPHEMERAL, false, "/member", new byte[0]));
        node.start();
        node.waitForInitialCreate(1, MINUTES);
        relay.trap(SET_DATA, "earlier", Loses.REQUEST);
        node.setData("earlier".getBytes(UTF_8));
        Thread.sleep(PATIENCE_MILLIS);
        node.setData("later".getBytes(UTF_8));
        Thread.sleep(3 * PATIENCE_MILLIS);
        assertEquals("earlier", new String(direct.getData().forPath("/member"), UTF_8));
    }

    @Test
    void aMemberThatHasClosedKeepsItsNode() throws Exception {
        direct.create().forPath("/group");
        CuratorFramework client = connect(relay.hosts(), 30_000, new RetryNTimes(0, 0));
        GroupMember member = new GroupMember(client, "/group", "member");
        relay.trap(CREATE, "member", Loses.REPLY, member::close);
        member.start();
        Thread.sleep(2 * PATIENCE_MILLIS);
        assertEquals(List.of("member"), children("/group"));
    }
}
